"""One channel's feed settings, from a PraisonAI bot file. Keys that are not about the feed are left alone."""

from dataclasses import dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from toolwatch.core.feed.config import StreamingConfig
from toolwatch.core.feed.styles import STYLES
from toolwatch.host.config.yamlfile import Setting
from toolwatch.views.telegram.message import TelegramTarget

_FEED_KEYS = [field.name for field in fields(StreamingConfig)]
_PROGRESS_KEYS = [*_FEED_KEYS, "progress_prefix"]  # The last is the bot's own.
_MODES = "off|draft|progress|auto|false|no"


@dataclass(frozen=True)
class Channel:
    name: str
    streaming: StreamingConfig
    states_style: bool
    """The file says `progress_style` outright."""
    telegram: TelegramTarget | None = None
    """Set only when a message is to be sent."""
    silent_because: str | None = None
    """Why a telegram channel sends nothing."""


def read_channel(path: Path, name: str | None) -> Channel:
    """The channel called `name`, or the only one. Raises `UsageError` with the place of what is wrong."""
    name, channel = _choose(Setting.load(path), name)
    streaming = channel["streaming"]
    settings = streaming.entries() if streaming.is_section else {}
    _check_keys(channel, settings)
    feed: dict[str, Any] = {key: _feed_value(settings[key]) for key in _FEED_KEYS if key in settings}
    config, states_style, mode = StreamingConfig(**feed), "progress_style" in feed, _mode(streaming)
    platform = _platform(channel) if channel["platform"].given else name.lower()
    sends = platform == "telegram" and mode == "progress" and channel["chat_id"].given

    interval, given = None, settings.get("min_interval")
    if given and (sends or not given.needs_environment):
        interval = float(given.text(r"\d{1,9}(\.\d*)?|\.\d+", "a number of seconds, such as 1.5"))
    if sends:
        return Channel(name, config, states_style, _target(channel, interval))
    reason = "has no chat_id" if mode == "progress" else f"has streaming mode {mode}, not progress"
    silence = f"Nothing is sent to Telegram: the channel {name} {reason}." if platform == "telegram" else None
    return Channel(name, config, states_style, silent_because=silence)


def _choose(root: Setting, name: str | None) -> tuple[str, Setting]:
    """Channels are under `channels` or `platforms`, or the whole file is one, named by its `platform`."""
    section = root["channels"] if root["channels"].entries() or not root["platforms"].given else root["platforms"]
    channels = section.entries()
    if not channels and root["platform"].given:
        section, channels = root, {_platform(root): root}
    if not channels:
        raise section.error("is missing or empty; put a channel such as telegram under it")
    if name is None and len(channels) == 1:
        name = next(iter(channels))
    if name is None or name not in channels:
        problem = "has several channels" if name is None else f"has no channel {name!r}"
        raise section.error(f"{problem}; use --channel with one of: {', '.join(channels)}")
    return name, channels[name]


def _platform(channel: Setting) -> str:
    return channel["platform"].text(r"[\w.-]+", "a name such as telegram", secret=True).lower()


def _check_keys(channel: Setting, settings: dict[str, Setting]) -> None:
    for key, setting in settings.items():
        meant = key.lower().startswith("progress_") or get_close_matches(key.lower(), _PROGRESS_KEYS, cutoff=0.8)
        if meant and key not in _PROGRESS_KEYS:
            raise setting.error(f"is not a setting; use one of: {', '.join(_FEED_KEYS)}")
    for key in _FEED_KEYS:
        if channel[key].given:
            raise channel[key].error("belongs under streaming")


def _feed_value(setting: Setting) -> str | int:
    if setting.keys[-1] == "progress_style":
        return setting.text("|".join(STYLES), " or ".join(STYLES)).lower()
    return int(setting.text(r"\d{1,9}", "a whole number, or 0 for no limit"))


def _mode(streaming: Setting) -> str:
    """`streaming: true` is the short way to ask a bot for drafts."""
    mode = streaming["mode"] if streaming.is_section else streaming
    if not mode.given:
        return "off"
    pattern = _MODES if streaming.is_section else f"{_MODES}|true|yes|on"
    word = mode.text(pattern, "off, draft, progress or auto").lower()
    return "off" if word in ("false", "no") else "draft" if word in ("true", "yes", "on") else word


def _target(channel: Setting, interval: float | None) -> TelegramTarget:
    chat = channel["chat_id"].text(r"-?\d+|@\w+", "the chat's number or a channel's @name", secret=True)
    token = channel["token"].text(r"[!-~]+", "the bot's token, or ${NAME} to take it from the environment", secret=True)
    base_url = None
    if channel["base_url"].given:
        # The token is appended as it is: after an address with no path, it would be part of the host's name.
        allowed = "an address that the token can follow, such as http://localhost:8081/bot"
        base_url = channel["base_url"].text(r"https?://[^/\s]+/\S*", allowed, secret=True)
    return TelegramTarget(token, chat, base_url, interval)
