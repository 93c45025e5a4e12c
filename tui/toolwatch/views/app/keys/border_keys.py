"""The keys of `Answering` that a box or a tab also names in its border."""

from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.keys.key import YES_OR_NO, Key


def _can_chat(frame: Frame) -> bool:
    return frame.chat is not None and not frame.run.over


def _may_be_reading(frame: Frame) -> bool:
    """A subprocess that waits for a line leaves the terminal as it is, so it looks the same as a busy one."""
    run = frame.run
    return frame.wants_keys or frame.tab == "Terminal" or any(run.calls[key].subprocesses for key in run.running)


APPROVE = Key({"y Y": "answer(True)"}, hint="yes", focus=YES_OR_NO, rank=0)
REFUSE = Key({"n N escape enter ctrl+d": "answer(False)"}, hint="no", focus=YES_OR_NO, rank=0)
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
