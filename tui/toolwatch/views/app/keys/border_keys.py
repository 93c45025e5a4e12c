"""The keys of `Answering` and `Gating` that a box or a tab also names in its border."""

from toolwatch.core.model.gate import REPLAY_MISS
from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.keys.key import YES_OR_NO, Key


def _can_chat(frame: Frame) -> bool:
    return frame.chat is not None and not frame.run.over


def _may_be_reading(frame: Frame) -> bool:
    """A subprocess that waits for a line leaves the terminal as it is, so it looks the same as a busy one."""
    run = frame.run
    return frame.wants_keys or frame.tab == "Terminal" or any(run.calls[key].subprocesses for key in run.running)


def _can_raise(frame: Frame) -> bool:
    return frame.gate_has_keys and frame.run.gate.raise_to is not None


def _at_miss(frame: Frame) -> bool:
    return frame.gate_has_keys and frame.run.gate.asking == REPLAY_MISS


def _can_reuse(frame: Frame) -> bool:
    hold = frame.run.held.get(frame.run.gate.request_id or "")
    return _at_miss(frame) and hold is not None and hold.can_reuse


RAISE_LIMIT = Key({"+ =": "raise_limit"}, "at a limit, raise it", "raise it", when=_can_raise, rank=0)
GO_LIVE = Key({"l": "decide_miss('live')"}, "at a miss in a replay, go live", "go live", when=_at_miss, rank=0)
USE_RECORDED = Key(
    {"u": "decide_miss('reuse')"},
    "at a miss, use the recorded reply",
    "use the recorded reply",
    when=_can_reuse,
    rank=0,
)
STOP_RUN = Key({"q": "stop_run"}, "at either, stop the run", "stop", when=lambda frame: frame.gate_has_keys, rank=0)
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
LEAVE_CHAT = Key(
    {"escape": "go_to_viewer"}, "leave the input for the viewer's keys", "viewer's keys", (Focus.CHAT,), rank=0
)
GIVE_KEYBOARD = Key(
    {"ctrl+right_square_bracket": "give_keyboard"},
    "give the program the keyboard; take it back",
    "give keyboard",
    focus=(Focus.VIEWER, Focus.CHAT),
    when=lambda frame: frame.has_terminal,
    hint_if=_may_be_reading,
    rank=0,
)
TAKE_KEYBOARD = Key(
    {"ctrl+right_square_bracket": "go_to_viewer"}, hint="take the keyboard back", focus=(Focus.PROGRAM,), pinned=True
)
