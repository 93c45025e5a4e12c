"""Call: the selected call's arguments, output, and result or traceback."""

import json

from rich.cells import cell_len

from toolwatch.core.compositor import DONE, ERROR, INTERRUPTED
from toolwatch.core.run import Call
from toolwatch.core.text import one_line, plain
from toolwatch.views import words
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panes.text_pane import Document, TextPane, dropped_note, lines_of
from toolwatch.views.app.spans import Row, Span, spread, width_of


class CallPane(TextPane):
    def __init__(self) -> None:
        super().__init__("call")

    def pinned(self, frame: Frame, width: int) -> list[Row]:
        if frame.selected is None:
            return []
        call = frame.selected
        heading: Row = [(f" {call.name}", "key"), (words.signature(call)[len(call.name) :], "text")]
        return [spread(heading, _identity(call, width), width)]

    def document(self, frame: Frame, width: int) -> Document:
        call = frame.selected
        if call is None:
            return Document(None, [("The selected call's arguments and output show here.", "muted")])
        head: list[Span] = []
        if cell_len(words.signature(call)) + width_of(_identity(call, width)) + 2 > width:
            arguments = call.arguments if isinstance(call.arguments, dict) else {"arguments": call.arguments}
            head = [span for name, value in arguments.items() for span in lines_of(f"{name}: {_text(value)}", "muted")]
        return Document(call.id, head + dropped_note(call.output, call.shed), call.output, _outcome(call))

    def clean_text(self, frame: Frame) -> str:
        """The output alone, or for a call that has none, its result or error."""
        call = frame.selected
        if call is None:
            return ""
        return "\n".join(call.output.plain_lines()) or call.traceback or call.error or plain(_text(call.result))


def _identity(call: Call, width: int) -> Row:
    return [(one_line(" · ".join(filter(None, [call.id[-24:], call.agent])))[: width // 3] + " ", "muted")]


def _outcome(call: Call) -> list[Span]:
    glyph = words.STATE_GLYPHS[call.state]
    if call.state == DONE:
        (first, _), *rest = lines_of(_text(call.result), "text")
        return [(f"{glyph} {first or 'done'}", DONE), *rest]
    if call.state == ERROR:
        error = call.error or "failed"
        trace = (call.traceback or "").rstrip()
        if trace.endswith(error.rstrip()):  # Said below, without the module that its class is in.
            trace = trace.removesuffix(error.rstrip()).rpartition("\n")[0]
        return (lines_of(trace, "muted") if trace else []) + lines_of(f"{glyph} {error}", ERROR)
    return (
        [(f"{glyph} interrupted: {call.error or 'still running when the run ended'}", "muted")]
        if call.state == INTERRUPTED
        else []
    )


def _text(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
