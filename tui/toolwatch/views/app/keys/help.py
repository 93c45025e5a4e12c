"""Opening, scrolling and closing the help."""

from toolwatch.views.app.frame import Focus, Frame
from toolwatch.views.app.keys.key import HelpSection, Key
from toolwatch.views.app.watch_app import AppPart


class Helping(AppPart):
    HELP_SECTION = HelpSection.VIEWER
    KEYS = (
        Key({"?": "help"}, "this help", "help", pinned=True),
        Key({"up": "scroll_help(-1)", "down": "scroll_help(1)"}, focus=(Focus.HELP,)),
        Key({"k": "scroll_help(-1)", "j": "scroll_help(1)"}, focus=(Focus.HELP,)),
        Key({"pageup": "scroll_help(-15)", "pagedown space": "scroll_help(15)"}, focus=(Focus.HELP,)),
        Key({"escape q ? enter": "close_help"}, focus=(Focus.HELP,)),
    )

    def show(self, frame: Frame) -> None:
        """The help also closes when a question takes the keyboard."""
        if len(self.app.screen_stack) > 1 and self.app.keyboard.place is not Focus.HELP:
            self.app.pop_screen()

    def action_help(self) -> None:
        from toolwatch.views.app.keys.help_screen import Help

        self.app.keyboard.go_to(Focus.HELP)
        self.app.push_screen(Help(self.app.parts))

    def action_scroll_help(self, rows: int) -> None:
        for box in self.app.screen.query("VerticalScroll"):
            box.scroll_relative(y=rows, animate=False)

    def action_close_help(self) -> None:
        self.app.keyboard.go_to(Focus.VIEWER)
