"""Running the app on the viewer's private terminal.

Textual has no public way to be given other streams than the process's own, so this file, and no other, reaches into
it. The pty tests fail if a release moves what it touches.
"""

import asyncio
import os
import signal
import sys
from typing import Any

from textual.driver import Driver

from toolwatch.core.feed.config import StreamingConfig
from toolwatch.core.source import Source
from toolwatch.views.app.drawing.theme import DARK, TERMINAL
from toolwatch.views.app.full import FullApp
from toolwatch.views.app.inline import InlineApp
from toolwatch.views.app.watch_app import WatchApp
from toolwatch.views.terminal import Terminal


def app_for(source: Source, config: StreamingConfig, inline: bool, exit_when_done: bool) -> WatchApp:
    theme = TERMINAL if inline or "NO_COLOR" in os.environ else DARK
    return (InlineApp if inline else FullApp)(source, config, exit_when_done or inline, theme)


def run_app(app: WatchApp, terminal: Terminal) -> None:
    """Returns when the app has ended, and raises what it crashed with."""
    inline = isinstance(app, InlineApp)
    _give_terminal(app, terminal)
    loop = asyncio.new_event_loop()  # `watch()` must leave the caller's event loop alone.
    handlers = {number: signal.getsignal(number) for number in (signal.SIGTSTP, signal.SIGCONT)}
    try:
        app.run(inline=inline, mouse=not inline, loop=loop)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)
        loop.close()
    if app._exception:
        raise getattr(app._exception, "error", app._exception)


def _give_terminal(app: WatchApp, terminal: Terminal) -> None:
    private: Any = app
    build_driver = private._build_driver

    def build_own_driver(**settings: Any) -> Driver:
        driver = build_driver(**settings)
        driver._file, driver.fileno, driver.input_tty = terminal, terminal.keyboard, True
        driver._get_terminal_size = terminal.size
        _survive_stops(app, driver)
        return driver  # type: ignore[no-any-return]

    private._build_driver = build_own_driver
    private._capture_stdout, private._capture_stderr = sys.stdout, sys.stderr  # Leave the program's streams alone.
    private._set_pointer_shape = lambda shape: None  # The shape outlasts the app, and some terminals beep.
    private._print_error_renderables = lambda: None  # Textual's report shows locals, which may be secrets.


def _survive_stops(app: WatchApp, driver: Driver) -> None:
    """Leave the terminal and take it again when the process is continued.

    Textual's own handler only takes it again. After a SIGSTOP, which it cannot see, it would then remember its own
    raw modes as those to restore.
    """
    loop = asyncio.get_running_loop()
    has_terminal = True

    def leave() -> None:
        nonlocal has_terminal
        if has_terminal and app.is_running:
            has_terminal = False
            driver.suspend_application_mode()

    def stop() -> None:
        leave()
        os.kill(os.getpid(), signal.SIGSTOP)

    def resume() -> None:
        nonlocal has_terminal
        if app.is_running:
            leave()
            driver.resume_application_mode()
            has_terminal = True
            app.refresh(layout=True)

    signal.signal(signal.SIGTSTP, lambda *_: loop.call_soon_threadsafe(stop))
    signal.signal(signal.SIGCONT, lambda *_: loop.call_soon_threadsafe(resume))
