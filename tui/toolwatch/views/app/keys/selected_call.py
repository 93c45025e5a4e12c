"""Acting on the selected call: showing its stack, ending its subprocess, and copying its text."""

from functools import partial

from toolwatch.core.feed.details import RUNNING
from toolwatch.protocol.controls import EndSubprocess, StackRequest
from toolwatch.values.text import cut_at_word
from toolwatch.views.app.frame import Confirmation, Frame
from toolwatch.views.app.keys.clipboard import copy_with_command
from toolwatch.views.app.keys.key import HelpSection, Key
from toolwatch.views.app.keys.moving import Moving
from toolwatch.views.app.watch_app import AppPart, WatchApp
from toolwatch.views.wording import words

_LONGEST_COMMAND = 200


def _why_out_of_reach(frame: Frame) -> str:
    """Why the selected row has neither a stack to take nor a subprocess to end. Empty for a running tool call."""
    call = frame.selected
    if call is None:
        return "no call is selected"
    if call.request:
        return "this is a model request"
    if call.state != RUNNING:
        return "this call has ended"
    return "" if frame.live else "toolwatch is not running this program"


def _why_no_subprocess(frame: Frame) -> str:
    has_one = frame.selected and frame.selected.subprocesses
    return _why_out_of_reach(frame) or ("" if has_one else "this call has no running subprocess")


class SelectedCall(AppPart):
    HELP_SECTION = HelpSection.CALL
    KEYS = (
        Key(
            {"s": "stack"},
            "show where a running call is",
            "stack",
            hint_if=lambda frame: not _why_out_of_reach(frame),
            rank=2,
        ),
        Key(
            {"x": "ask_to_end_subprocess"},
            "end its subprocess; asks first",
            "end subprocess",
            hint_if=lambda frame: not _why_no_subprocess(frame),
            rank=1,
        ),
        Key({"r": "raw"}, "raw text, or formatted again", "raw", rank=7),
        Key({"y": "copy"}, "copy the raw text", "copy", rank=7),
    )

    def __init__(self, app: WatchApp, moving: Moving) -> None:
        super().__init__(app)
        self._moving, self._detail = moving, moving.detail

    def action_stack(self) -> None:
        if self.app.shown and (reason := _why_out_of_reach(self.app.shown)):
            self.app.flash = f"No stack to take: {reason}."
        elif self.app.shown and (call := self.app.shown.selected):
            self.app.source.control(StackRequest(call.id))
            self._moving.pick(call.id)
            self._detail.tab = "Call"
            self._moving.zoom(self._moving.zoomed or not self._detail.display)
            self.app.draw()
            self._detail.call.show_stack()

    def action_ask_to_end_subprocess(self) -> None:
        """Offer the call's latest subprocess. Pressing the key again then offers the one before."""
        if self.app.shown and (reason := _why_no_subprocess(self.app.shown)):
            self.app.flash = f"Nothing to end: {reason}."
        elif self.app.shown and (call := self.app.shown.selected):
            pid, command = call.subprocesses[-1]
            text = (
                f"{cut_at_word(command, _LONGEST_COMMAND)} (pid {pid})\n"
                f"{call.name} sees it fail, and the program goes on."
            )
            self._moving.pick(call.id)
            self.app.keyboard.confirmation = Confirmation(
                "End this subprocess?", text, partial(self._end, call.id, pid)
            )

    def _end(self, call_id: str, pid: int) -> None:
        """The subprocess may have ended while the question was open, and its pid may have been reused."""
        call = self.app.source.run.calls.get(call_id)
        if call and any(process.pid == pid for process in call.subprocesses):
            self.app.source.control(EndSubprocess(pid))
            self.app.flash = f"Ending pid {pid}."
        else:
            self.app.flash = "That subprocess has already ended."

    def action_raw(self) -> None:
        self.app.flash = self._detail.text_pane.toggle_raw()

    def action_copy(self) -> None:
        text = self._detail.text_pane.clean_text(self.app.frame())
        lines = words.counted(len(text.splitlines()), "line")
        if not text:
            self.app.flash = "Nothing to copy."
        elif copy_with_command(text):
            self.app.flash = f"Copied {lines}."
        else:
            self.app.copy_to_clipboard(text)
            self.app.flash = f"Asked the terminal to copy {lines}. Not every terminal does."
