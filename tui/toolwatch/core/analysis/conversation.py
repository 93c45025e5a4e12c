"""The whole prompt of one request, rebuilt from earlier requests, since each holds only its new messages.

For the table of a run's conversations, see `conversations.py`.
"""

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from toolwatch.core.model.call import Call, Request, Stretch
from toolwatch.core.model.run import Run
from toolwatch.protocol.payloads import MessageFields, OfferedToolFields


class Conversation(NamedTuple):
    system: str | None
    tools: tuple[OfferedToolFields, ...]
    messages: list[MessageFields]
    """`earlier` and `new` together, in the order that they were sent."""
    earlier: list[MessageFields]
    """The messages that the previous request had too, oldest first."""
    new: list[MessageFields]
    missing: int
    """How many of its messages are no longer held."""


def conversation(run: Run, call: Call) -> Conversation:
    """Everything that the request `call` sent, as far as it is held."""
    request = call.request or Request()
    pieces: list[tuple[int, Sequence[MessageFields]]] = []
    wanted = list(request.reused)
    link = request
    while wanted and (previous := run.calls.get(link.previous or "")) and previous.request:
        if previous.number >= call.number:
            break
        call, link = previous, previous.request
        for own in link.own_stretches():
            for part in _through(wanted, own):
                pieces.append((part.at, link.messages[part.source_at : part.source_at + part.length]))
        wanted = [part for reused in link.reused for part in _through(wanted, reused)]
    earlier = _in_order(pieces)
    pieces += [(at, request.messages[first : first + length]) for at, first, length in request.own_stretches()]
    messages = _in_order(pieces)
    missing = sum(stretch.length for stretch in request.reused) + request.message_count - len(messages)
    return Conversation(request.system, request.tools, messages, earlier, list(request.messages), missing)


def _in_order(pieces: list[tuple[int, Sequence[MessageFields]]]) -> list[MessageFields]:
    return [message for _, piece in sorted(pieces, key=itemgetter(0)) for message in piece]


def _through(wanted: list[Stretch], stretch: Stretch) -> Iterator[Stretch]:
    """The parts of `wanted` whose source lies in `stretch`, each now pointing at that stretch's own source."""
    for at, source_at, length in wanted:
        first, end = max(source_at, stretch.at), min(source_at + length, stretch.at + stretch.length)
        if first < end:
            yield Stretch(at + first - source_at, stretch.source_at + first - stretch.at, end - first)
