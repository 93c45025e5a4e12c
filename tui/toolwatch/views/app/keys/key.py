"""How a key is declared. The bindings, the help and the hints are all made from these declarations.

To add a key, add a `Key` and its `action_` method to a part in this folder. A new part is listed in `full.py`, and in
`inline.py` if it works there too. Where two keys have the same name, the first that applies is taken.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import Enum

from toolwatch.views.app.frame import Focus, Frame

TYPING = (Focus.SEARCH, Focus.CHAT, Focus.PASSWORD)
YES_OR_NO = (Focus.APPROVAL, Focus.CONFIRMATION)
READING = (Focus.VIEWER, Focus.CHAT, Focus.APPROVAL, Focus.PASSWORD)
_LABELS = {
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "shift+up": "shift+↑",
    "shift+down": "↓",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "escape": "esc",
    "ctrl+right_square_bracket": "ctrl+]",
}


class HelpSection(Enum):
    """The headings of the help, in order."""

    MOVING = "Moving about"
    CALL = "The selected call"
    VIEWER = "The viewer"
    PROGRAM = "Talking to the program"
    FILE = "In a file"


def _always(frame: Frame) -> bool:
    return True


@dataclass(frozen=True)
class Key:
    """One line of the help: a key, or a few that belong together."""

    actions: dict[str, str]
    """From a key's names, such as `"up k"`, to its part's action. A name is Textual's, or the character itself."""
    help: str = ""
    hint: str = ""
    focus: Collection[Focus] = (Focus.VIEWER,)
    when: Callable[[Frame], bool] = _always
    hint_if: Callable[[Frame], bool] = _always
    """For a key that always works but is worth a hint only at times."""
    rank: int = 5
    """Hints of a lower rank come first, and are the last to be dropped from a narrow line."""
    pinned: bool = False
    """Its hint is at the right edge, and is never dropped."""

    def applies(self, frame: Frame) -> bool:
        return frame.focus in self.focus and self.when(frame)

    @property
    def first_name(self) -> str:
        return next(iter(self.actions)).split()[0]

    @property
    def hint_label(self) -> str:
        label = self._label(0)
        return label.replace(" ", "") if label in ("↑ ↓", "← →") else label

    @property
    def help_label(self) -> str:
        return f"{self._label(0)}  {self._label(1)}".strip()

    def _label(self, alternative: int) -> str:
        if len(self.actions) > 2:
            return "" if alternative else f"{min(self.actions)} to {max(self.actions)}"
        names = [name for names in self.actions for name in names.split()[alternative : alternative + 1]]
        return " ".join(_LABELS.get(name, name) for name in names)


def action_for(keys: Iterable[Key], name: str, frame: Frame) -> str | None:
    for key in keys:
        for names, action in key.actions.items():
            if name in names.split() and key.applies(frame):
                return action
    return None
