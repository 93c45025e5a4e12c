"""The header: what is being watched, the status line, the counts and the clock."""

from toolwatch.core.compositor import status_line
from toolwatch.core.timing import wall_time
from toolwatch.views import words
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panes.pane import Pane
from toolwatch.views.app.spans import Row, bar, spread, width_of


class Header(Pane):
    def __init__(self) -> None:
        super().__init__("header")

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        """What does not fit gives way in this order: the badge, the words of the counts, the title, the counts."""
        badge: Row = [(" toolwatch ", "badge")]
        title: Row = [(f" {frame.run.title[:40]} ", "strong")] if frame.run.title else []
        status = [(" ", "text"), *_status(frame)]
        counts, terse, clock = _counts(frame, terse=False), _counts(frame, terse=True), _clock(frame)
        for left, right in (
            (badge + title + status, counts + clock),
            (title + status, counts + clock),
            (status, counts + clock),
            (status, terse + clock),
            (status, terse),
            (status, clock),
        ):
            if width_of(left) + width_of(right) < width:
                break
        return [spread(left, right, width)]


def _status(frame: Frame) -> Row:
    run = frame.run
    if frame.playback and frame.playback.loading is not None:
        loaded = frame.playback.loading
        return [("Loading ", "text"), *bar(loaded, 16), (f" {words.percent(loaded)}", "text")]
    if run.over:
        state, ending = words.ending(run)
        return [(f"{words.STATE_GLYPHS[state]} {ending}", state)]
    if run.questions:
        return [("Waiting for you", "warning")]
    if run.running:
        return [(status_line(run.calls[next(reversed(run.running))].name), "text")]
    return [("Waiting for the agent…", "muted")]


def _counts(frame: Frame, terse: bool) -> Row:
    row: Row = []
    for state, text in words.counts(frame.run).items():
        row += [(" " if terse else " · ", "faint")] * bool(row)
        row.append((f"{words.STATE_GLYPHS[state]}{frame.run.counts[state]}" if terse else text, state))
    return [*row, (" ", "text")]


def _clock(frame: Frame) -> Row:
    row: Row = []
    if (playback := frame.playback) and not playback.at_end and playback.loading is None:
        row.append((f"  ▶ ×{playback.speed:g}" if playback.playing else "  ‖ paused", "accent"))
    return [*row, (f"  {words.clock(wall_time(frame.run, frame.now))} ", "strong")]
