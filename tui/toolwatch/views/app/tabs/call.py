"""Call: the selected tool call or model request in full."""

from rich.cells import cell_len

from toolwatch.core.feed.details import ERROR
from toolwatch.core.model.call import Call
from toolwatch.core.model.group import FAILED
from toolwatch.protocol.inferred import GUESSED
from toolwatch.values.text import one_line, plain
from toolwatch.views.app.drawing.spans import Row, spread
from toolwatch.views.app.drawing.wrapping import wrapped
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.reading.document import Document, hint
from toolwatch.views.app.reading.layout import with_matches
from toolwatch.views.app.reading.request import request_document
from toolwatch.views.app.reading.stack import STACK
from toolwatch.views.app.reading.tool_call import tool_call_document
from toolwatch.views.app.reading.values import raw_text
from toolwatch.views.app.tabs.text_pane import TextPane
from toolwatch.views.wording import call_words, run_words

_MAX_ID_CHARS = 24


class CallPane(TextPane):
    def __init__(self) -> None:
        super().__init__("call")
        self._stack_asked_of: str | None = None

    def show_stack(self) -> None:
        """Keep the selected call's stack in sight for as long as the call runs, also if its output goes on."""
        self._stack_asked_of = self.frame.selected.id if self.frame and self.frame.selected else None
        self.reopen()

    def pinned(self, frame: Frame, width: int) -> list[Row]:
        call = frame.selected
        if call is None:
            return []
        name = call_words.marked_name(call)
        heading = with_matches(f" {name}", "key", frame.query)
        if not call.request:
            heading += with_matches(call_words.signature(call)[len(call.name) :][: 2 * width], "text", frame.query)
        rows = [spread(heading, with_matches(_identity(frame, call, width), "muted", frame.query), width)]
        if (group := frame.run.held_groups.get(call.group or "")) and group.outcome == FAILED:
            rows += [[(" ", "text"), *row] for row in wrapped(run_words.group_failure(group), ERROR, width - 2)[:2]]
        if call.inferred:
            rows += [[(" ", "text"), *row] for row in wrapped(_inferred_note(call), "warning", width - 2)]
        return rows

    def document(self, frame: Frame, width: int) -> Document:
        call = frame.selected
        if call is None:
            return hint("The selected call or request shows here.")
        if call.request:
            return request_document(frame.run, call, call.request, self.raw)
        signature = call_words.signature(call)
        fits = len(signature) < width and cell_len(signature + _identity(frame, call, width)) + 2 <= width
        document = tool_call_document(
            call, frame.now, self.raw, with_arguments=self.raw or not fits or "\\" in signature
        )
        if call.id != self._stack_asked_of or call.id not in frame.run.running:
            self._stack_asked_of = None
        return document._replace(opens_at=STACK) if self._stack_asked_of else document

    def clean_text(self, frame: Frame) -> str:
        """The output, or else the error, result or reply. While raw text is shown, the result or else the whole tab."""
        call = frame.selected
        if call is None:
            return ""
        text = raw_text(call.result)
        if not self.raw:
            reply = call.request.text if call.request else ""
            text = "\n".join(call.output.plain_lines()) or call.traceback or call.error or text or reply
        return plain(text) or super().clean_text(frame)


def _identity(frame: Frame, call: Call, width: int) -> str:
    """Its group and agent come before its id, which is the first to be cut."""
    parts = [call_words.group(frame.run, call), call.agent, call.id[-_MAX_ID_CHARS:]]
    text = one_line(" · ".join(filter(None, parts)))
    heading = call_words.marked_name(call) if call.request else call_words.signature(call)
    room = max(width // 3, width - cell_len(heading[:width]) - 3)
    return (text if len(text) <= room else text[: max(room - 1, 0)] + "…") + " "


def _inferred_note(call: Call) -> str:
    if call.started is None:
        return "Inferred, not seen to run. Its time is not known."
    if call.traceback:
        return "Inferred: the model asked for it, and the program crashed in a function of this name."
    batch = f"that of its batch of {call.batch_size:,} calls" if call.batch_size > 1 else "the gap between two requests"
    if call.matched_by == GUESSED:
        return "Inferred. The command does not tell which call of the reply started the subprocess shown here."
    if call.matched_by:
        exited = "" if call.exit_code is None else f", which exited with {call.exit_code}"
        return f"Inferred, with its subprocess{exited}. Its time is {batch}."
    return f"Inferred, not seen to run. Its time is {batch}."
