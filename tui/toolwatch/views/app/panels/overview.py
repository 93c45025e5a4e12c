"""The upper panels, and how much of the screen they get: Calls, the Feed, where the time went, and Findings."""

from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widget import Widget

from toolwatch.core.model.gate import IN_FLIGHT
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.panels.call_table import CallTable
from toolwatch.views.app.panels.feed import Feed
from toolwatch.views.app.panels.findings import FindingsPanel
from toolwatch.views.app.panels.time_split import TimePanel, TimeStrip

WIDE = 110
TALL = 18
_BORDERS = 2
_HINTS = 1
_LEAST_CALL_ROWS = 3
_ADVICE_ROWS = 7
_TIME_PANEL = 7
_LEAST_ROOM_FOR_FINDINGS = 20
_HELD_REQUEST_ROWS = 8
_ROOMY_TABS = ("Chat", "Terminal", "Conversations")  # These need the room, and a constant size.


class _Sizes(NamedTuple):
    panels: int | str
    feed: int = 0
    time_panel: bool = False
    time_strip: bool = False
    findings: int = 0


class Overview(Widget):
    """The panels grow with the calls, to a little over half the screen. An empty panel takes no room."""

    def __init__(self) -> None:
        super().__init__(id="overview")
        self.calls, self._feed, self._time_panel, self._time_strip = CallTable(), Feed(), TimePanel(), TimeStrip()
        self.calls.border_title = "Calls"
        self.findings = FindingsPanel()
        self._side = Vertical(self._feed, self._time_panel, id="side")
        self._panels = Widget(self.calls, self._side, id="panels")
        self._sizes: _Sizes | None = None

    def compose(self) -> ComposeResult:
        yield from (self._panels, self.findings, self._time_strip)

    def fit(self, frame: Frame, width: int, height: int, taken: int) -> None:
        """`taken` is the rows of the header and the notice above the panels, and of the boxes under them."""
        room = height - _HINTS - taken
        rows = min(self.findings.rows_needed(width - _BORDERS), _room_for_findings(frame, room))
        findings = rows + _BORDERS if rows else 0
        sizes = _Sizes("1fr") if height < TALL else _sizes(frame, width, room - findings)
        sizes = sizes._replace(findings=findings)
        if sizes != self._sizes:
            self._sizes = sizes
            self.styles.height = "1fr" if sizes.panels == "1fr" else "auto"
            self._panels.styles.height, self._feed.styles.height = sizes.panels, sizes.feed
            self._side.display, self._time_panel.display = bool(sizes.feed), sizes.time_panel
            self._time_strip.display = sizes.time_strip
            self.findings.display, self.findings.styles.height = bool(sizes.findings), sizes.findings

    def show(self, frame: Frame) -> None:
        for pane in (self.calls, self._feed, self._time_panel, self._time_strip):
            pane.show(frame.narrow())
        self.findings.show(frame)


def _holds_for_a_person(frame: Frame) -> bool:
    """Such a request gets room before the Feed and Findings, since the person has to read it to decide."""
    return any(hold.reason != IN_FLIGHT for hold in frame.run.held.values())


def _room_for_findings(frame: Frame, room: int) -> int:
    least = _LEAST_ROOM_FOR_FINDINGS + (_HELD_REQUEST_ROWS if _holds_for_a_person(frame) else 0)
    return 0 if frame.tab in _ROOMY_TABS or room < least else room // 7


def _sizes(frame: Frame, width: int, room: int) -> _Sizes:
    run, config = frame.run, frame.config
    timed = run.started is not None
    if frame.tab in _ROOMY_TABS:
        panel = max(room * 3 // 10, _LEAST_CALL_ROWS + _BORDERS) if run.calls else 1 + _BORDERS
        return _Sizes(panel, time_strip=timed)
    calls = (max(len(run.calls), _LEAST_CALL_ROWS) if run.calls else _ADVICE_ROWS) + _BORDERS
    lines = 0 if config.progress_style == "line" else min(len(run.lines), config.progress_max_lines or room)
    most = room * 3 // 5
    if not lines:
        return _Sizes(min(calls, most), time_strip=timed)
    feed = lines + _BORDERS
    if width < WIDE:
        feed = min(feed, max(room // 4, 1 + _BORDERS))
        whole = min(calls + feed, most + 1)
        if frame.tab in ("Timeline", "Stats", "Context") or _holds_for_a_person(frame):  # These get the Feed's rows.
            return _Sizes(whole - feed, time_strip=timed)
        return _Sizes(whole, feed, time_strip=timed)
    if timed and most - _TIME_PANEL >= min(feed, _LEAST_CALL_ROWS + _BORDERS):
        whole = min(max(calls, feed + _TIME_PANEL), most)
        return _Sizes(whole, min(feed, whole - _TIME_PANEL), time_panel=True)
    whole = min(max(calls, feed), most)
    return _Sizes(whole, whole, time_strip=timed)
