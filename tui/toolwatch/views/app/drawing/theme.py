"""The two themes, and the tones that panes draw in."""

from functools import lru_cache

from rich.style import Style
from textual.color import Color
from textual.theme import BUILTIN_THEMES, Theme

DARK = Theme(
    name="toolwatch-dark",
    primary="#7aa2f7",
    secondary="#6cc7d0",
    accent="#bb9af7",
    success="#8fd16a",
    warning="#f0b860",
    error="#ff7085",
    foreground="#d5daf0",
    background="#14161f",
    surface="#1b1e2b",
    panel="#283050",
    variables={"muted": "#868eb3", "faint": "#3b4261"},
)
LIGHT = Theme(
    name="toolwatch-light",
    primary="#2b5fd0",
    secondary="#0b7080",
    accent="#8040c8",
    success="#26762f",
    warning="#9c5c00",
    error="#c8283f",
    foreground="#232738",
    background="#fbfbfd",
    surface="#eef0f6",
    panel="#dce4fa",
    dark=False,
    variables={"muted": "#646b85", "faint": "#c3c8da"},
)
TERMINAL = BUILTIN_THEMES["ansi-dark"]
"""The terminal's own colours: for the inline view, which lies on its background, and for `NO_COLOR`."""

Tone = str | Style
"""A name in the palette, or the style that a tool gave its own output."""


class Palette:
    def __init__(self, theme: Theme) -> None:
        def colour(value: str | None, *, bold: bool | None = None) -> Style:
            return Style(color=Color.parse(value or "ansi_default").rich_color, bold=bold)

        def ground(value: str | None) -> Style:
            return Style(bgcolor=Color.parse(value or "ansi_default").rich_color)

        muted, faint = (
            colour(theme.variables[name]) if name in theme.variables else Style(dim=True) for name in ("muted", "faint")
        )
        self._tones = {
            "text": Style(),
            "strong": Style(bold=True),
            "muted": muted,
            "faint": faint,
            "running": colour(theme.primary),
            "done": colour(theme.success),
            "error": colour(theme.error),
            "interrupted": muted,
            "warning": colour(theme.warning),
            "accent": colour(theme.accent),
            "group": colour(theme.secondary),
            "key": colour(theme.primary, bold=True),
            "badge": colour(theme.primary, bold=True) + Style(reverse=True),
            "match": colour(theme.warning) + Style(reverse=True),
        }
        text = colour(theme.foreground)
        self._ground, self._lit_ground = text + ground(theme.background), text + ground(theme.panel)
        self.style = lru_cache(maxsize=512)(self._style)

    def _style(self, tone: Tone, lit: bool) -> Style:
        return (self._lit_ground if lit else self._ground) + (self._tones[tone] if isinstance(tone, str) else tone)
