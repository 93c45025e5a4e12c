"""`watch()`: the viewer around a function of the caller's."""

import asyncio
import inspect
import os
import signal
from collections.abc import Callable, Coroutine
from typing import Any, Literal, TypeVar

from toolwatch.host.in_thread import InThread
from toolwatch.host.options import Options
from toolwatch.host.viewer import Viewer
from toolwatch.sources.capture.capture import Capture
from toolwatch.sources.script import report_ending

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

    if Capture.active:
        return call()  # type: ignore[no-any-return]

    results: list[_R] = []
    errors: list[BaseException] = []

    def main() -> int:
        try:
            results.append(call())
        except BaseException as error:
            errors.append(error)
            return report_ending(error)
        return 0

    options = Options(ui, record, force, exit_when_done, progress_style, max_lines, max_line_chars, config, channel)
    viewer = Viewer(options, owns_process=False)
    with viewer.opened():
        title = getattr(function, "__name__", "").replace("<lambda>", "")
        program = InThread(main, title, viewer.recorders, viewer.plumbing, owns_process=False)
        viewer.show(program)
    if program.dismissed_by not in (None, signal.SIGINT):
        signal.raise_signal(program.dismissed_by)  # It was meant for the caller, whose own handling is back in place.
    if program.stopped_early:
        raise KeyboardInterrupt
    if errors:
        raise errors[0]
    return results[0]
