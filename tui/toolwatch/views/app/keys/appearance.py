"""Changing what the screen shows: model requests, and the theme."""

from toolwatch.views.app.calls.selection import Selection
from toolwatch.views.app.drawing.theme import DARK, LIGHT
from toolwatch.views.app.keys.key import HelpSection, Key
from toolwatch.views.app.watch_app import AppPart, WatchApp


class Appearance(AppPart):
    HELP_SECTION = HelpSection.VIEWER
    KEYS = (
        Key(
            {"m": "toggle_requests"},
            "hide or show model requests",
            "hide model",
            hint_if=lambda frame: bool(frame.run.requests) and not frame.hides_requests,
            rank=6,
        ),
        Key({"m": "toggle_requests"}, hint="show model", when=lambda frame: frame.hides_requests, rank=3),
        Key({"t": "switch_theme"}, "light or dark"),
    )

    def __init__(self, app: WatchApp, selection: Selection) -> None:
        super().__init__(app)
        self._selection = selection

    def action_toggle_requests(self) -> None:
        self._selection.hides_requests = not self._selection.hides_requests
        self.app.flash = f"Model requests are {'hidden' if self._selection.hides_requests else 'shown'}."

    def action_switch_theme(self) -> None:
        self.app.theme = {DARK.name: LIGHT.name, LIGHT.name: DARK.name}.get(self.app.theme, self.app.theme)
