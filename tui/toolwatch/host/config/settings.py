"""The feed's settings that the options and the bot file come to."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from toolwatch.core.feed.config import StreamingConfig
from toolwatch.host.config.options import Options
from toolwatch.usage_error import UsageError

if TYPE_CHECKING:
    from toolwatch.host.config.botfile import Channel


class Settings(NamedTuple):
    terminal: StreamingConfig
    channel: "Channel | None"


def settings_of(options: Options) -> Settings:
    """Flags win over the bot file. The terminal keeps its feed unless one of them says `line` outright."""
    given = {
        "progress_style": options.progress_style,
        "progress_max_lines": options.max_lines,
        "progress_max_line_chars": options.max_line_chars,
    }
    flags: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if options.config is None:
        if options.channel is not None:
            raise UsageError("--channel picks a channel of a bot file; name the file with --config")
        return Settings(replace(StreamingConfig("feed"), **flags), None)

    from toolwatch.host.config.botfile import read_channel

    channel = read_channel(Path(options.config), options.channel)
    terminal = channel.streaming if channel.states_style else replace(channel.streaming, progress_style="feed")
    return Settings(replace(terminal, **flags), replace(channel, streaming=replace(channel.streaming, **flags)))
