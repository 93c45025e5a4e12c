"""How the feed is drawn."""

from dataclasses import dataclass

from toolwatch.core.feed.styles import STYLES
from toolwatch.usage_error import UsageError


@dataclass(frozen=True)
class StreamingConfig:
    """The defaults are a chat channel's. A limit of 0 means none."""

    progress_style: str = "line"
    progress_max_lines: int = 8
    progress_max_line_chars: int = 120

    def __post_init__(self) -> None:
        if self.progress_style not in STYLES:
            raise UsageError(f"progress_style is {self.progress_style!r}; use line or feed")
        for name in ("progress_max_lines", "progress_max_line_chars"):
            value = getattr(self, name)
            if type(value) is not int or value < 0:
                raise UsageError(f"{name} is {value!r}; use a whole number, or 0 for no limit")
