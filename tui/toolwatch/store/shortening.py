"""What the history keeps of a run that has grown very large."""

from dataclasses import replace

from toolwatch.core.feed.details import DONE, outcome_of
from toolwatch.core.feed.output_tails import OutputTails
from toolwatch.protocol.events import StreamEvent, StreamEventType, call_of, notice
from toolwatch.values.json_data import portable

MAX_RUN_BYTES = 200_000_000

_RESULTS = (StreamEventType.TOOL_CALL_RESULT, StreamEventType.TOOL_CALL_END)
_RESULT_CHARS = 1_000


class Shortener:
    """Past the limit, the room goes to what explains a failure. Every call and request still has its row."""

    def __init__(self) -> None:
        self.is_shortening = False
        self._tails = OutputTails()

    def keep(self, events: list[StreamEvent], written: int) -> list[StreamEvent]:
        """The events to write, once the recording has `written` bytes."""
        if written < MAX_RUN_BYTES:
            return events
        kept = []
        if not self.is_shortening:
            self.is_shortening = True
            kept.append(
                notice(
                    f"This run passed {MAX_RUN_BYTES / 1e6:g} MB in the history. From here on it keeps only the end of"
                    " each output, and the results of successful calls are cut. --record keeps everything."
                )
            )
        for event in events:
            if event.type in _RESULTS and outcome_of(event).state == DONE:
                kept += self._tails.add(_with_short_result(event), most_events=1)
            else:
                kept += self._tails.add(event)
        return kept


def _with_short_result(event: StreamEvent) -> StreamEvent:
    call = call_of(event)
    return replace(event, tool_call=call | {"result": portable(call.get("result"), _RESULT_CHARS)})
