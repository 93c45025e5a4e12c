"""The header: what is being watched, what it is waiting for, the counts, the tokens and cost, and the clock."""

from toolwatch.core.analysis.timing import wall_time
from toolwatch.core.analysis.waiting import RETRY, waiting_for
from toolwatch.core.feed.compositor import status_line
from toolwatch.core.feed.details import ERROR
from toolwatch.core.model.group import FAILED
from toolwatch.core.model.time_totals import MODEL, TOOLS
from toolwatch.views.app.drawing.pane import Pane
from toolwatch.views.app.drawing.spans import Row, bar, fit, spread, width_of
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.panels.gate_line import gate_rows
from toolwatch.views.wording import gate_words, run_words, words

_SHORTEST_TITLE, _LONGEST_TITLE = 16, 40


class Header(Pane):
    def __init__(self) -> None:
        super().__init__("header")
        self._gate_rows: list[Row] = []
        self._gate_rows_for: object = None
        self._calls_before_keys: int | None = None
        """How many calls and requests had been made when the program began to read keys."""

    @property
    def row_count(self) -> int:
        return 1 + len(self._gate_rows)

    def show(self, frame: Frame) -> None:
        run, width = frame.run, self.app.size.width
        if (
            state := (run.shape, run.gate, run.replayed_requests, len(run.held), run.over, width)
        ) != self._gate_rows_for:
            rows = gate_rows(run, width)
            if len(rows) != len(self._gate_rows):
                self.styles.height = 1 + len(rows)
            self._gate_rows, self._gate_rows_for = rows, state
        if not frame.wants_keys:
            self._calls_before_keys = None
        elif self._calls_before_keys is None:
            self._calls_before_keys = run.calls_made
        super().show(frame)

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        """The fullest form that fits. What the run is waiting for and its cost are dropped last."""
        run = frame.run
        badge: Row = [(" toolwatch ", "badge")]
        title = _title(run.title, _LONGEST_TITLE)
        status = [(" ", "text"), *_status(frame, works_on=run.calls_made != self._calls_before_keys)]
        counts, terse, clock = _counts(frame, terse=False), _counts(frame, terse=True), _clock(frame)
        tokens = run_words.token_total(run.usage)
        made_up = " (made up)" if run_words.price_is_made_up(run) else ""
        usage = _usage(run_words.usage_brief(run.usage) + made_up)
        price = _usage(run_words.cost_total(run.usage) + made_up or (tokens and f"{tokens} tok"))
        spare = width - width_of(status + counts + usage + clock) - 4
        cut_title = _title(run.title, min(max(spare, _SHORTEST_TITLE), _LONGEST_TITLE))
        for left, right in (
            (badge + title + status, counts + usage + clock),
            (cut_title + status, counts + usage + clock),
            (status, counts + usage + clock),
            (status, terse + usage + clock),
            (status, terse + price + clock),
            (status, price or terse),
            (status, price or clock),
        ):
            if width_of(left) + width_of(right) + 2 <= width:
                break
        return [spread(left, right, width), *self._gate_rows]


def _title(text: str, cells: int) -> Row:
    return [(f" {fit(text, cells).rstrip()} ", "strong")] if text else []


def _status(frame: Frame, works_on: bool) -> Row:
    """A program that `works_on` while it reads keys, as one with a display of its own does, is not waiting for them."""
    run = frame.run
    if frame.playback and frame.playback.loading is not None:
        loaded = frame.playback.loading
        return [("Loading ", "text"), *bar(loaded, 16), (f" {words.percent(loaded)}", "text")]
    wait = waiting_for(run, frame.now)
    if wait is None:
        state, ending = run_words.ending(run)
        return [(f"{words.STATE_GLYPHS[state]} {ending}", state)]
    if run.gate.stopped_by:
        return [(gate_words.stopping(run.gate.stopped_by), "warning")]
    if run.questions:
        return [("Waiting for you" if frame.live else run_words.waiting(run, frame.now), "warning")]
    if pause := gate_words.pause(run):
        return [(f"{gate_words.HELD_GLYPH} {pause}", "warning")]
    if frame.wants_keys and not (run.running and (works_on or frame.focus is Focus.PROGRAM)):
        return [("The program is reading keys", "warning")]
    if wait.kind == TOOLS and wait.call and not wait.call.inferred:
        return [(status_line(wait.call.name), "text")]
    if wait.kind in (MODEL, TOOLS):
        return [(f"🤔 {run_words.waiting(run, frame.now)}", "text")]
    return [(run_words.waiting(run, frame.now), "warning" if wait.kind == RETRY else "muted")]


def _counts(frame: Frame, terse: bool) -> Row:
    run = frame.run
    row: Row = []
    if groups := run_words.group_counts(run):
        briefly = words.STATE_GLYPHS[ERROR] + words.counted(run.group_outcomes[FAILED], run.group_kind)
        row.append((briefly if terse else groups, ERROR))
    for state, text in run_words.counts(run).items():
        if row:
            row.append((" " if terse else " · ", "faint"))
        row.append((f"{words.STATE_GLYPHS[state]}{run.counts[state]}" if terse else text, state))
    return [*row, (" ", "text")]


def _usage(text: str) -> Row:
    return [(f"  {text} ", "accent")] if text else []


def _clock(frame: Frame) -> Row:
    row: Row = []
    if (playback := frame.playback) and not playback.at_end and playback.loading is None:
        row.append((f"  ▶ ×{playback.speed:g}" if playback.playing else "  ‖ paused", "accent"))
    return [*row, (f"  {words.clock(wall_time(frame.run, frame.now))} ", "strong")]
