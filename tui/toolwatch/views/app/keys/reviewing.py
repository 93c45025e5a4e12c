"""Keeping the findings up to date, and going from one to its request."""

from time import monotonic

from toolwatch.core.analysis.findings import findings
from toolwatch.core.model.run import Run
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.keys.key import HelpSection, Key
from toolwatch.views.app.keys.moving import Moving
from toolwatch.views.app.watch_app import AppPart, WatchApp

_CALLS_A_CHANGE = 20
_LONGEST_DELAY_S = 2.0
_SEEN_IN_CONTEXT = ("resent_result", "cache_break")


class Reviewing(AppPart):
    HELP_SECTION = HelpSection.MOVING
    KEYS = (Key({"f": "next_finding"}, "next finding, at its request"),)

    def __init__(self, app: WatchApp, moving: Moving) -> None:
        super().__init__(app)
        self._moving, self._panel = moving, moving.overview.findings
        self._analysed: object = None
        self._shape, self._time = 0, 0.0
        self._picked: tuple[str, str] | None = None
        """The kind and the request of the finding that was gone to. Its place changes as the run goes on."""

    def add_to(self, frame: Frame) -> Frame:
        self._update(frame.run)
        panel, selected = self._panel, frame.selected
        panel.picked = None
        if self._picked and selected and selected.id == self._picked[1]:
            places = (at for at, one in enumerate(panel.findings) if (one.kind, one.requests[0]) == self._picked)
            panel.picked = next(places, None)
        return frame

    def action_next_finding(self) -> None:
        panel = self._panel
        if panel.findings:
            self.go_to(0 if panel.picked is None else (panel.picked + 1) % len(panel.findings))
        else:
            self.app.flash = "No findings."

    def go_to(self, place: int) -> None:
        for finding in self._panel.findings[place : place + 1]:
            self._picked = finding.kind, finding.requests[0]
            self._moving.selection.hides_requests = False
            self.app.draw()  # The request needs a row before it can be brought into sight.
            self._moving.pick(finding.requests[0])
            self._moving.open_tab("Context" if finding.kind in _SEEN_IN_CONTEXT else "Call")

    def _update(self, run: Run) -> None:
        """A long run is analysed again only once it has changed by a good share, or after a while."""
        if (state := (run.shape, run.usage, run.over)) == self._analysed:
            return
        changed_much = (abs(run.shape - self._shape) + 1) * _CALLS_A_CHANGE >= len(run.calls)
        if changed_much or run.over or monotonic() - self._time > _LONGEST_DELAY_S:
            self._panel.findings = findings(run)
            self._analysed, self._shape, self._time = state, run.shape, monotonic()
