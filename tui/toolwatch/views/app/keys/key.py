"""Every key, declared once. The app's bindings, the help and the hints are all made from these tables.

To add a key, add a `Key` here and an `action_` method to the app. Where two have the same name, the first that
applies is taken.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from toolwatch.core.feed.details import RUNNING
from toolwatch.core.model.group import FAILED
from toolwatch.views.app.drawing.pane import ALL_THE_WAY
from toolwatch.views.app.frame import Focus, Frame

SEEK_S = 5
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


def _always(frame: Frame) -> bool:
    return True


@dataclass(frozen=True)
class Key:
    """One line of the help: a key, or a few that belong together."""

    actions: dict[str, str]
    """From a key's names, such as `"up k"`, to the app's action. A name is Textual's, or the character itself."""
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


def _in_file(frame: Frame) -> bool:
    return frame.playback is not None


def _playing(frame: Frame) -> bool:
    return frame.playback is not None and frame.playback.playing


def _has_failures(frame: Frame) -> bool:
    return bool(frame.run.failures or frame.run.group_outcomes[FAILED])


def _can_chat(frame: Frame) -> bool:
    return frame.chat is not None and not frame.run.over


def _has_stack(frame: Frame) -> bool:
    call = frame.selected
    return frame.live and call is not None and call.state == RUNNING and call.kind == "tool" and not call.inferred


def _has_subprocess(frame: Frame) -> bool:
    call = frame.selected
    return frame.live and call is not None and call.state == RUNNING and bool(call.subprocesses)


def _may_be_reading(frame: Frame) -> bool:
    """A subprocess that waits for a line leaves the terminal as it is, so nothing tells it from one that is busy."""
    run = frame.run
    return frame.wants_keys or frame.tab == "Terminal" or any(run.calls[key].subprocesses for key in run.running)


_TYPING = (Focus.SEARCH, Focus.CHAT, Focus.PASSWORD)
_YES_OR_NO = (Focus.APPROVAL, Focus.CONFIRMATION)
_READING = (Focus.VIEWER, Focus.CHAT, Focus.APPROVAL, Focus.PASSWORD)
_NOT_PROGRAM = tuple(focus for focus in Focus if focus is not Focus.PROGRAM)

APPROVE = Key({"y Y": "answer(True)"}, hint="yes", focus=_YES_OR_NO, rank=0)
REFUSE = Key({"n N escape enter ctrl+d": "answer(False)"}, hint="no", focus=_YES_OR_NO, rank=0)
ANSWER = Key(
    {"tab": "go_to_question"},
    "go to a question that waits while you type",
    "go to the question",
    focus=(Focus.VIEWER, Focus.SEARCH, Focus.CHAT),
    when=lambda frame: frame.question is not None,
    rank=0,
)
TYPE = Key({"i": "go_to_chat"}, "go back to the input", "type", when=_can_chat, rank=0)
GIVE_KEYBOARD = Key(
    {"ctrl+right_square_bracket": "give_keyboard"},
    "give the program the keyboard; take it back",
    "give it the keyboard",
    focus=(Focus.VIEWER, Focus.CHAT),
    when=lambda frame: frame.has_terminal,
    hint_if=_may_be_reading,
    rank=0,
)
TAKE_KEYBOARD = Key(
    {"ctrl+right_square_bracket": "go_to_viewer"}, hint="take the keyboard back", focus=(Focus.PROGRAM,), pinned=True
)

PROGRAM_KEYS = (
    ANSWER,
    APPROVE,
    REFUSE,
    Key({"up": "scroll_question(-1)", "down": "scroll_question(1)"}, focus=(*_YES_OR_NO, Focus.PASSWORD)),
    Key({"pageup": "scroll_question(-5)", "pagedown": "scroll_question(5)"}, focus=_YES_OR_NO),
    Key({"enter": "send"}, "send a line; typed ahead, it feeds the next read", "send", (Focus.CHAT,), rank=1),
    Key({"enter": "send_password"}, hint="send", focus=(Focus.PASSWORD,), rank=1),
    Key({"up": "recall(-1)", "down": "recall(1)"}, "lines sent before", "history", (Focus.CHAT,), rank=3),
    Key(
        {"ctrl+u": "take_back"},
        "clear the line; then take back a line typed ahead",
        "take back",
        (Focus.CHAT,),
        hint_if=lambda frame: bool(frame.chat and frame.chat.typed_ahead),
        rank=2,
    ),
    Key({"ctrl+d": "end_input"}, "end of input", "end of input", (Focus.CHAT, Focus.PASSWORD), rank=4),
    Key({"escape": "go_to_viewer"}, "leave the input for the viewer's keys", "viewer's keys", (Focus.CHAT,), rank=0),
    TYPE,
    GIVE_KEYBOARD,
    TAKE_KEYBOARD,
)
LEAVING_KEYS = (
    Key({"q": "ask_to_quit"}, "quit; asks first while the program runs", "quit", pinned=True),
    Key({"q": "ask_to_quit"}, focus=_YES_OR_NO),
    Key({"ctrl+q": "ask_to_quit"}, focus=_NOT_PROGRAM),
    Key(
        {"ctrl+c": "leave"},
        "quit without asking",
        "quit",
        _NOT_PROGRAM,
        hint_if=lambda frame: frame.focus in (*_TYPING, *_YES_OR_NO),
        pinned=True,
    ),
)
_MOVING_KEYS = (
    Key(
        {"up k": "move(-1)", "down j": "move(1)"},
        "select a call; zoomed, scroll",
        "select",
        hint_if=lambda frame: not frame.zoomed,
        rank=2,
    ),
    Key({"up": "move(-1)", "down": "move(1)"}, hint="move", when=lambda frame: frame.zoomed, rank=2),
    Key({"up": "move(-1)", "down": "move(1)"}, hint="select", focus=(Focus.SEARCH,)),
    Key({"pageup": "page(-1)", "pagedown": "page(1)"}, "a page at a time"),
    Key({"pageup": "page_detail(-1)", "pagedown": "page_detail(1)"}, hint="scroll", focus=(Focus.CHAT,)),
    Key({"home g": f"move({-ALL_THE_WAY})", "end G": f"move({ALL_THE_WAY})"}, "to the start or the end"),
    Key(
        {"shift+up K": "scroll_detail(-1)", "shift+down J": "scroll_detail(1)"},
        "scroll the lower panel",
        focus=(Focus.VIEWER, Focus.APPROVAL),
    ),
    Key({"shift+up": "scroll_detail(-1)", "shift+down": "scroll_detail(1)"}, focus=_TYPING),
    Key({"enter": "zoom"}, "zoom the lower panel", "zoom", hint_if=lambda frame: not frame.zoomed, rank=2),
    Key({"escape": "go_back"}, "back, and follow the work again", "back", hint_if=lambda frame: frame.zoomed, rank=2),
    Key({"tab": "next_tab(1)"}, "next tab; shift+tab goes back", "next tab", _READING, rank=4),
    Key({"shift+tab": "next_tab(-1)"}, focus=_READING),
    Key(
        {str(number): f"tab_number({number})" for number in range(1, 8)},
        "a tab by its place",
        focus=(Focus.VIEWER, Focus.APPROVAL),
    ),
    Key({"e": "next_failure"}, "next failure", "next failure", hint_if=_has_failures, rank=3),
    Key({"/": "search"}, "search calls, requests and groups", "search"),
    Key({"enter": "go_to_viewer"}, hint="keep the matches", focus=(Focus.SEARCH,), rank=1),
    Key({"escape": "clear_search"}, hint="clear search", focus=(Focus.SEARCH,), rank=1),
    Key({"escape": "go_back"}, hint="clear search", when=lambda frame: bool(frame.query) and not frame.zoomed, rank=1),
    Key(
        {"n": "next_match(1)", "N": "next_match(-1)"},
        "next and previous match",
        "match",
        when=lambda frame: bool(frame.query),
        rank=1,
    ),
)
_CALL_KEYS = (
    Key({"s": "stack"}, "show where a running call is", "stack", when=_has_stack, rank=3),
    Key(
        {"x": "ask_to_end_subprocess"}, "end its subprocess; asks first", "end subprocess", when=_has_subprocess, rank=1
    ),
    Key({"r": "raw"}, "raw text, or formatted again", "raw", rank=7),
    Key({"y": "copy"}, "copy the raw text", "copy", rank=7),
)
_VIEW_KEYS = (
    Key(
        {"m": "toggle_requests"},
        "hide or show model requests",
        "hide model",
        hint_if=lambda frame: bool(frame.run.requests) and not frame.hides_requests,
        rank=6,
    ),
    Key({"m": "toggle_requests"}, hint="show model", when=lambda frame: frame.hides_requests, rank=3),
    Key({"t": "switch_theme"}, "light or dark"),
    Key({"?": "help"}, "this help", "help", pinned=True),
    Key({"up": "scroll_help(-1)", "down": "scroll_help(1)"}, focus=(Focus.HELP,)),
    Key({"k": "scroll_help(-1)", "j": "scroll_help(1)"}, focus=(Focus.HELP,)),
    Key({"pageup": "scroll_help(-15)", "pagedown space": "scroll_help(15)"}, focus=(Focus.HELP,)),
    Key({"escape q ? enter": "go_to_viewer"}, focus=(Focus.HELP,)),
)
_PLAYBACK_KEYS = (
    Key({"space": "play"}, hint="pause", when=_playing, rank=3),
    Key({"space": "play"}, "play or pause", "play", when=_in_file, hint_if=lambda frame: not _playing(frame), rank=3),
    Key({"left": f"seek({-SEEK_S})", "right": f"seek({SEEK_S})"}, f"seek {SEEK_S} s", "seek", when=_in_file, rank=3),
    Key({",": "step(-1)", ".": "step(1)"}, "step one event", "step", when=_in_file, rank=6),
    Key({"+ =": "speed(2)", "-": "speed(0.5)"}, "faster, slower", when=_in_file),
)

HELP_SECTIONS = {
    "Moving about": _MOVING_KEYS,
    "The selected call": _CALL_KEYS,
    "The viewer": (*_VIEW_KEYS, *LEAVING_KEYS),
    "Talking to the program": PROGRAM_KEYS,
    "In a file": _PLAYBACK_KEYS,
}
INLINE_KEYS = (*PROGRAM_KEYS, *LEAVING_KEYS)
FULL_KEYS = (*PROGRAM_KEYS, *_MOVING_KEYS, *_CALL_KEYS, *_VIEW_KEYS, *_PLAYBACK_KEYS, *LEAVING_KEYS)
