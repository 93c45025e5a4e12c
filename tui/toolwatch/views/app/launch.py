"""Running the app on the viewer's private terminal.

Textual has no public way to be given other streams than the process's own, so this file, and no other, reaches into
it. The pty tests fail if a release moves what it touches.
"""

import asyncio
import os
import sys
from typing import Any

from textual.driver import Driver

from toolwatch.core.config import StreamingConfig
from toolwatch.core.source import Source
from toolwatch.views.app.base import WatchApp
from toolwatch.views.app.full import FullApp
from toolwatch.views.app.inline import InlineApp
from toolwatch.views.app.theme import DARK, TERMINAL
from toolwatch.views.terminal import Terminal


def app_for(source: Source, config: StreamingConfig, inline: bool, exit_when_done: bool) -> WatchApp:
    theme = TERMINAL if inline or "NO_COLOR" in os.environ else DARK
    return (InlineApp if inline else FullApp)(source, config, exit_when_done or inline, theme)


def run_app(app: WatchApp, terminal: Terminal) -> None:
    """Returns when the app has ended, and raises what it crashed with."""
    inline = isinstance(app, InlineApp)
    _give_terminal(app, terminal)
    loop = asyncio.new_event_loop()  # Not the caller's own, which `watch()` must leave as it is.
    try:
        app.run(inline=inline, mouse=not inline, loop=loop)
    finally:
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
        return driver  # type: ignore[no-any-return]

    private._build_driver = build_own_driver
    private._capture_stdout, private._capture_stderr = sys.stdout, sys.stderr  # They are the program's, and stay so.
    private._set_pointer_shape = lambda shape: None  # It would outlast the app, and some terminals ring at the code.
    private._print_error_renderables = lambda: None  # Its crash report shows local variables, and so perhaps secrets.
