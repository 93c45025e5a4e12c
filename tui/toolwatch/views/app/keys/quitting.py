"""Leaving the viewer."""

from toolwatch.views.app.frame import Confirmation, Focus
from toolwatch.views.app.keys.key import TYPING, YES_OR_NO, HelpSection, Key
from toolwatch.views.app.watch_app import AppPart
from toolwatch.views.wording import words

_QUIT = "Quit?"
_NOT_PROGRAM = tuple(focus for focus in Focus if focus is not Focus.PROGRAM)


class Quitting(AppPart):
    HELP_SECTION = HelpSection.VIEWER
    KEYS = (
        Key(
            {"q": "ask_to_quit"},
            "quit; asks first while the program runs",
            "quit",
            hint_if=lambda frame: not frame.gate_has_keys,
            pinned=True,
        ),
        Key({"q": "ask_to_quit"}, focus=YES_OR_NO),
        Key({"ctrl+q": "ask_to_quit"}, focus=_NOT_PROGRAM),
        Key(
            {"ctrl+c": "leave"},
            "quit without asking",
            "quit",
            _NOT_PROGRAM,
            hint_if=lambda frame: frame.focus in (*TYPING, *YES_OR_NO),
            pinned=True,
        ),
    )

    def action_ask_to_quit(self) -> None:
        """Asks only while there is a program to stop, and pauses it meanwhile. A second `q` is a yes."""
        run, keyboard = self.app.source.run, self.app.keyboard
        asked = keyboard.confirmation
        if run.over or not self.app.source.owns_program or (asked and asked.title == _QUIT):
            self.action_leave()
            return
        running, was_paused = run.counts["running"], keyboard.paused
        what = words.counted(running, "running call") if running else "the program"
        keyboard.pause(True)
        keyboard.confirmation = Confirmation(
            _QUIT, f"Quitting stops {what}.", self.action_leave, on_no=lambda: keyboard.pause(was_paused)
        )

    def action_leave(self) -> None:
        self.app.source.dismiss()
        self.app.exit()
