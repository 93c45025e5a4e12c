"""`watch()`: the viewer around a function of the caller's."""

import asyncio
import inspect
import os
import signal
from collections.abc import Callable, Coroutine
from typing import Any, Literal, TypeVar, cast

from toolwatch.probe.link.viewer import viewer
from toolwatch.usage_error import UsageError

_R = TypeVar("_R")


def watch(
    function: Callable[[], Coroutine[Any, Any, _R] | _R],
    *,
    ui: Literal["full", "inline", "plain", "json"] | None = None,
    record: str | os.PathLike[str] | None = None,
    force: bool = False,
    exit_when_done: bool = True,
    progress_style: Literal["line", "feed"] | None = None,
    max_lines: int | None = None,
    max_line_chars: int | None = None,
    config: str | os.PathLike[str] | None = None,
    channel: str | None = None,
) -> _R:
    """Run `function`, sync or async, in a worker thread under the viewer; return its result or raise its exception.

    The options are the command's; a bad one is a `ValueError` before anything runs. Raises `KeyboardInterrupt` if
    the person quits early. Where a viewer is already watching this process, the function just runs, under that one.
    """

    def call() -> Any:
        result = function()
        return asyncio.run(result) if inspect.iscoroutine(result) else result

    if viewer.watching:
        return cast(_R, call())

    # Only now: under `toolwatch run`, the program's environment need not have the viewer's libraries.
    from toolwatch.host.config.options import UIS, Options
    from toolwatch.host.setup import Setup
    from toolwatch.host.viewer import Viewer
    from toolwatch.sources.worker.worker import Worker

    if ui not in (None, *UIS):
        raise UsageError(f"ui is {ui!r}; use {', '.join(UIS)}")
    options = Options(ui, record, force, exit_when_done, progress_style, max_lines, max_line_chars, config, channel)
    with Setup(options) as setup:
        title = getattr(function, "__name__", "").replace("<lambda>", "")
        worker = Worker(call, title, setup.program_streams(), setup.gate_settings, ends_children=False)
        live = Viewer(setup, owns_process=False).show_live(worker)
    if live.dismissed_by not in (None, signal.SIGINT):
        signal.raise_signal(live.dismissed_by)  # It was meant for the caller, whose own handling is back in place.
    if live.stopped_early:
        raise KeyboardInterrupt
    if worker.error:
        raise worker.error
    return cast(_R, worker.result)
