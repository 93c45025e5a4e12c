"""The options that `demo`, `run`, `view` and `watch()` share, and the settings that they come to."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from toolwatch.core.config import StreamingConfig
from toolwatch.core.errors import UsageError

if TYPE_CHECKING:
    from toolwatch.host.botfile import Channel

UIS = ("full", "inline", "plain", "json")
NO_UI = "none"


class Settings(NamedTuple):
    terminal: StreamingConfig
    channel: "Channel | None"


@dataclass(frozen=True)
class Options:
    ui: str | None = None
    record: str | os.PathLike[str] | None = None
    force: bool = False
    exit_when_done: bool = False
    progress_style: str | None = None
    max_lines: int | None = None
    max_line_chars: int | None = None
    config: str | os.PathLike[str] | None = None
    channel: str | None = None
    history: bool = False
    otlp: str | None = None

    def refuse_to_record_over(self, source: str) -> None:
        with suppress(OSError):
            if self.record is not None and os.path.samefile(source, self.record):
                raise UsageError(f"--record would overwrite {source}, which is the input")

    def settings(self) -> Settings:
        """Flags win over the bot file. The terminal keeps its feed unless one of them says `line` outright."""
        given = {
            "progress_style": self.progress_style,
            "progress_max_lines": self.max_lines,
            "progress_max_line_chars": self.max_line_chars,
        }
        flags: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        if self.config is None:
            if self.channel is not None:
                raise UsageError("--channel picks a channel of a bot file; name the file with --config")
            return Settings(replace(StreamingConfig("feed"), **flags), None)

        from pathlib import Path

        from toolwatch.host.botfile import read_channel

        channel = read_channel(Path(self.config), self.channel)
        terminal = channel.streaming if channel.states_style else replace(channel.streaming, progress_style="feed")
        return Settings(replace(terminal, **flags), replace(channel, streaming=replace(channel.streaming, **flags)))
