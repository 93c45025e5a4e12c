"""What a model was sent. Each request holds only its new messages, so a long conversation is stored once."""

from typing import Any, NamedTuple

from toolwatch.core.call import Call, Request
from toolwatch.core.run import Run

Message = dict[str, Any]
"""`role` and `parts`, as in a `MODEL_REQUEST_START` event. Its texts are raw."""


class Conversation(NamedTuple):
    system: str | None
    tools: tuple[dict[str, Any], ...]
    earlier: list[Message]
    """The messages that the previous request had too, oldest first."""
    new: list[Message]
    missing: int
    """How many of its messages are no longer held."""


def conversation(run: Run, call: Call) -> Conversation:
    """Everything that the request `call` sent, as far as it is held."""
    request = call.request or Request()
    pieces = []
    link, wanted = request, request.kept
    while wanted and (previous := run.calls.get(link.previous or "")) and previous.request:
        if previous.number >= call.number:
            break
        call, link = previous, previous.request
        pieces.append(link.messages[: max(wanted - link.kept, 0)])
        wanted = min(wanted, link.kept)
    earlier = [message for piece in reversed(pieces) for message in piece]
    missing = request.kept + request.message_count - len(earlier) - len(request.messages)
    return Conversation(request.system, request.tools, earlier, list(request.messages), missing)
