"""What the viewer must know of a process as soon as it changes: its environment and its signal handlers."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os

from toolwatch.probe.hooking.attributes import replace, replace_in_os
from toolwatch.probe.hooking.own_frames import hide_own_frame
from toolwatch.probe.link.viewer import viewer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def follow_variables() -> Callable[[], None]:
    """Report each variable that is set, before the program can print it. Returns the function that undoes this.

    Every change to `os.environ`, as by `load_dotenv()`, goes through `os.putenv`.
    """

    def reporting(real: Callable[..., None]) -> Callable[..., None]:
        def putenv(*args: Any, **kwargs: Any) -> None:
            try:
                real(*args, **kwargs)
                if (link := viewer.link) and all(isinstance(text, str | bytes) for text in args):
                    link.send_environment({os.fsdecode(args[0]): os.fsdecode(args[1])})
            except BaseException as error:
                hide_own_frame(error)
                raise

        return putenv

    return replace_in_os("putenv", reporting)


def follow_signal_handlers(report: Callable[[list[int]], None]) -> None:
    """The viewer passes SIGTERM or SIGHUP on as it is only to a process that handles it."""
    real = _signal.signal

    def signal(*args: Any) -> Any:
        try:
            before, previous = handled_signals(), real(*args)
            if (after := handled_signals()) != before:
                report(after)
            return previous
        except BaseException as error:
            hide_own_frame(error)
            raise

    signal.__doc__ = real.__doc__  # `signal.signal` copies it.
    replace(_signal, "signal", signal)


def handled_signals() -> list[int]:
    return [number for number in (_signal.SIGTERM, _signal.SIGHUP) if callable(_signal.getsignal(number))]
