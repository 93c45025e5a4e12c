"""Context: what fills the input of the selected request, and how the input has grown over its conversation."""

from itertools import accumulate, pairwise

from rich.cells import cell_len

from toolwatch.core.analysis import context
from toolwatch.core.analysis.context import Context, InputStep, context_of, growth
from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.run import Run
from toolwatch.views.app.drawing.pane import ScrollingPane
from toolwatch.views.app.drawing.spans import Row, Span, fit, fit_row
from toolwatch.views.app.frame import Frame
from toolwatch.views.wording import words

# The shades differ as well as the colours, for a terminal without colour.
_LOOKS: dict[str, Span] = {
    context.UNSEEN: ("░", "muted"),
    context.TOOLS: ("▒", "group"),
    context.SYSTEM: ("▓", "accent"),
    context.RESULT: ("█", "warning"),
    context.LONG_TEXT: ("█", "running"),
    context.MESSAGES: ("▒", "running"),
}
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_SIDE_BY_SIDE = 110
_TALLEST_CHART = 8
_WIDEST_COLUMN = 4
_LONGEST_LABEL = 44


class ContextPane(ScrollingPane):
    def __init__(self) -> None:
        super().__init__("context")
        self._top = 0
        self._drawn_for: object = None
        self._rows: list[Row] = []

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        call = _request_to_show(frame.run, frame.selected)
        if call is None or (request := call.request) is None:
            return [[(" Select a model request to see what fills its input.", "muted")]]
        if (key := (call.id, request.size, request.input_tokens, call.state, width, height)) != self._drawn_for:
            self._drawn_for, self._rows = key, _picture(frame.run, call, request, width - 2, height)
        self._top = max(min(self._top, len(self._rows) - height), 0)
        below = len(self._rows) - self._top - height
        self.caption(f"↓ {words.counted(below, 'more line')}" if below > 0 else "")
        return [fit_row([(" ", "text"), *row], width) for row in self._rows[self._top : self._top + height]]

    def scroll_rows(self, rows: int) -> None:
        self._top = max(self._top + rows, 0)
        self.redraw()


def _request_to_show(run: Run, selected: Call | None) -> Call | None:
    """For a tool call, the request that asked for it."""
    if selected is None or selected.request:
        return selected
    askers = (call.asked_by for call in (selected, *run.ancestors(selected)) if call.asked_by)
    return run.calls.get(next(askers, ""))


def _picture(run: Run, call: Call, request: Request, width: int, height: int) -> list[Row]:
    name: Row = [(f"#{request.number} {call.name}  ", "strong")]
    if (filled := context_of(request)) is None:
        return [[*name, ("Neither its prompt nor its tokens are known.", "muted")]]
    rows: list[Row] = [[*name, *_totals(filled)], _bar(filled, width)]
    if cached := min(filled.cached_tokens or 0, filled.tokens):
        rows.append([(" cached ".center(round(width * cached / filled.tokens), "━")[:width], "done")])
    steps, parts = growth(run, request), _parts(filled)
    if len(steps) < 2:
        return rows + parts
    if width < _SIDE_BY_SIDE:
        room = height - len(rows) - len(parts)
        return [*rows, *parts, *[[]] * (room > 4), *_chart(steps, width, room - 1 - (room > 4))]
    left = width // 2
    chart = _chart(steps, width - left, height - len(rows) - 2)
    rows.append([])
    for at in range(max(len(parts), len(chart))):
        rows.append([*fit_row(parts[at] if at < len(parts) else [], left), *(chart[at] if at < len(chart) else [])])
    return rows


def _totals(filled: Context) -> Row:
    if not filled.counted:
        return [(f"~{words.tokens(filled.tokens)} tokens in", "text"), (" · estimated from the text", "muted")]
    cached = f" · {words.percent(filled.cached_tokens / filled.tokens)} cached" if filled.cached_tokens else ""
    return [(f"{words.tokens(filled.tokens)} tokens in{cached}", "text"), (" · shares are estimates", "muted")]


def _bar(filled: Context, width: int) -> Row:
    ends = [0, *(round(width * end / filled.tokens) for end in accumulate(part.tokens for part in filled.parts))]
    return [
        (_LOOKS[part.kind][0] * (end - start), _LOOKS[part.kind][1])
        for part, (start, end) in zip(filled.parts, pairwise(ends), strict=True)
    ]


def _parts(filled: Context) -> list[Row]:
    """The largest first."""
    cells = min(max(cell_len(part.label) for part in filled.parts), _LONGEST_LABEL)
    return [
        [
            _LOOKS[part.kind],
            (f" {fit(part.label, cells)}{'~' + words.tokens(part.tokens):>8}", "text"),
            (
                (words.percent(part.tokens / filled.tokens) if part.tokens * 100 >= filled.tokens else "<1%").rjust(5),
                "text",
            ),
            (f"  since #{part.since}" if part.since else "", "muted"),
        ]
        for part in sorted(filled.parts, key=lambda part: -part.tokens)
    ]


def _chart(steps: list[InputStep], width: int, room: int) -> list[Row]:
    """A column for each request, or for the last of several. The cached part is at its foot."""
    first, last, most = steps[0], steps[-1], max(step.tokens for step in steps)
    span = f"{words.tokens(first.tokens)} at #{first.number} → {words.tokens(last.tokens)} at #{last.number}"
    rows: list[Row] = [[("Input of each request  ", "strong"), (span, "muted")]]
    count, height = min(len(steps), width), min(max(room, 1), _TALLEST_CHART)
    columns = [steps[(at + 1) * len(steps) // count - 1] for at in range(count)]
    cells = min(width // count, _WIDEST_COLUMN)
    for level in reversed(range(height)):
        row: Row = []
        for step in columns:
            top = max(height * step.tokens / most, 1 / 8)
            block = _EIGHTHS[round(8 * min(max(top - level, 0), 1))]
            is_cached = height * step.cached_tokens / most > (level + min(top, level + 1)) / 2
            row.append(((block * max(cells - 1, 1)).ljust(cells), "done" if is_cached else "running"))
        rows.append(row)
    return rows
