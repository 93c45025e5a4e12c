"""All that a pane may draw from."""

from collections.abc import Set
from typing import NamedTuple

from toolwatch.core.config import StreamingConfig
from toolwatch.core.notes import Notes
from toolwatch.core.run import Call, Run
from toolwatch.views.app.theme import Palette


class Playback(NamedTuple):
    playing: bool
    speed: float
    loading: float | None
    at_end: bool


class Frame(NamedTuple):
    run: Run
    now: float | None
    notes: Notes
    config: StreamingConfig
    palette: Palette
    playback: Playback | None = None
    selected: Call | None = None
    query: str = ""
    matches: Set[str] | None = None
    """The calls that the query finds, while there is one."""
    zoomed: bool = False
    typing: bool = False
    """A prompt or the search box has the keys."""
    prompt_rows: int = 0
    flash: str = ""
    """A word on what the last key did."""
