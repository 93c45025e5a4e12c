"""Playing a file: pausing, seeking, stepping and changing the speed."""

from collections.abc import Callable

from toolwatch.core.source import Playable
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.keys.key import HelpSection, Key
from toolwatch.views.app.watch_app import AppPart

SEEK_S = 5


def _in_file(frame: Frame) -> bool:
    return frame.playback is not None


def _playing(frame: Frame) -> bool:
    return frame.playback is not None and frame.playback.playing


class Playing(AppPart):
    HELP_SECTION = HelpSection.FILE
    KEYS = (
        Key({"space": "play"}, hint="pause", when=_playing, rank=3),
        Key(
            {"space": "play"}, "play or pause", "play", when=_in_file, hint_if=lambda frame: not _playing(frame), rank=3
        ),
        Key(
            {"left": f"seek({-SEEK_S})", "right": f"seek({SEEK_S})"}, f"seek {SEEK_S} s", "seek", when=_in_file, rank=3
        ),
        Key({",": "step(-1)", ".": "step(1)"}, "step one event", "step", when=_in_file, rank=6),
        Key({"+ =": "speed(2)", "-": "speed(0.5)"}, "faster, slower", when=_in_file),
    )

    def action_play(self) -> None:
        self._wind(lambda file: file.toggle())

    def action_seek(self, seconds: float) -> None:
        self._wind(lambda file: file.seek(seconds))

    def action_step(self, events: int) -> None:
        self._wind(lambda file: file.step(events))

    def action_speed(self, factor: float) -> None:
        self._wind(lambda file: file.change_speed(factor))

    def _wind(self, change: Callable[[Playable], None]) -> None:
        if isinstance(self.app.source, Playable):
            change(self.app.source)
            self.app.source.advance()
