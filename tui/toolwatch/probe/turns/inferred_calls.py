"""Giving a subprocess that starts outside any reported call to the call that the model has just asked for.

The viewer's fold makes the row of such a call from the reply, so the probe reports only what happens inside it.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from toolwatch.probe.calls.stacks import CodePosition, mark_position
from toolwatch.probe.link.viewer import viewer
from toolwatch.probe.turns.turn import Turn, current_turn, open_turns, request_listeners
from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.protocol.inferred import BY_COMMAND, GUESSED, INFERRED_ROW, ONLY_CALL, inferred_row_id
from toolwatch.protocol.payloads import ToolCallFields

_COMPARED_CHARS = 500  # A long command is reported without its middle.
_WORD = re.compile(r"""[^\s'"\\=;&|()]+""")

_requested_at: dict[str, CodePosition] = {}
"""Where the request of each open turn was made, by its id."""
_calls: dict[str, "InferredCall"] = {}


class InferredCall:
    """As much of a `ToolCall` as its subprocesses need. It ends with its turn."""

    def __init__(self, turn: Turn, at: int) -> None:
        self.id, self.turn = inferred_row_id(_request_id(turn), at), turn
        self.name, _, self._arguments = turn.asked[at]
        self.ended = False
        self.before_end: list[Callable[[InferredCall], None]] = []
        self.subprocess_count = 0
        self.position: CodePosition | None = None
        """Where its latest subprocess was started."""
        turn.on_close.append(self._end)

    @cached_property
    def texts(self) -> list[str]:
        """The texts among its arguments, as `_words` gives them."""
        return list(_texts_in(self._arguments))

    def _end(self) -> None:
        for finish in self.before_end:
            finish(self)
        self.ended = True
        _calls.pop(self.id, None)
        if self.subprocess_count:
            about = ToolCallFields(id=self.id, inferred=True)
            viewer.send(StreamEvent(StreamEventType.TOOL_CALL_END, tool_call=about))


def call_for_subprocess(command: str) -> tuple[InferredCall, str] | None:
    """The call of a subprocess that this thread or task starts now, and how it was chosen.

    A thread with no turn of its own may work for any other, so its subprocess is matched only by its command.
    """
    own = current_turn()
    calls = [call for turn in ([own] if own else reversed(open_turns())) for call in _unreported_calls(turn)]
    if fitting := _best_fitting(calls, _words(command)):
        chosen = min(fitting, key=lambda call: call.subprocess_count)
        rivals = (call for call in fitting if call.subprocess_count == chosen.subprocess_count)
        how = BY_COMMAND if all(call.turn is chosen.turn and call.texts == chosen.texts for call in rivals) else GUESSED
    elif own and calls:
        chosen = next((call for call in calls if not call.subprocess_count), calls[-1])
        how = ONLY_CALL if len(calls) == 1 else GUESSED
    else:
        return None
    chosen.subprocess_count += 1
    chosen.position = mark_position()
    return chosen, how


def positions_of(call_id: str) -> list[CodePosition] | None:
    """Where an inferred call last started a subprocess, or else where its request was made. `None` for other calls."""
    call = _calls.get(call_id)
    position = (call and call.position) or _requested_at.get(call_id.rpartition(":")[0])
    if position:
        return [position]
    return [] if INFERRED_ROW.fullmatch(call_id) else None


def _note_request(turn: Turn, body: bytes) -> None:
    request_id = _request_id(turn)

    def forget() -> None:
        _requested_at.pop(request_id, None)

    _requested_at[request_id] = mark_position()
    turn.on_close.append(forget)


def _request_id(turn: Turn) -> str:
    return f"request_{turn.exchange_id}"


def _unreported_calls(turn: Turn) -> Iterator[InferredCall]:
    for at in range(len(turn.asked)):
        if at not in turn.taken:
            key = inferred_row_id(_request_id(turn), at)
            yield _calls.get(key) or _calls.setdefault(key, InferredCall(turn, at))


def _best_fitting(calls: list[InferredCall], command: str) -> list[InferredCall]:
    """The calls with the most text of their arguments in the command."""
    scores = [sum(len(text) for text in call.texts if text in command) for call in calls]
    best = max(scores, default=0)
    return [call for call, score in zip(calls, scores, strict=True) if score == best > 0]


def _texts_in(arguments: object) -> Iterator[str]:
    pending = [arguments]
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str) and (words := _words(value[:_COMPARED_CHARS])).strip():
            yield words if len(value) <= _COMPARED_CHARS else words.rstrip()  # The cut may be inside a word.


def _words(text: str) -> str:
    """Without a shell's quoting, and with a space at each end, so that only whole words are found in another text."""
    return f" {' '.join(_WORD.findall(text))} "


request_listeners.append(_note_request)
