"""tqdm. A bar made inside a call, and bound for standard error, moves the call's bar instead of drawing itself."""

import sys
import weakref
from typing import Any

from toolwatch.probe.calls.tool_call import ToolCall, current_call
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library
from toolwatch.probe.progress.bars import Bar, CallBar

LIBRARY = Library("tqdm", "tqdm", "tqdm", oldest="4.60", lost="Its bars show as printed text.")


def attach(hooks: Hooks) -> None:
    from tqdm.std import tqdm

    standard = (sys.stderr, sys.stdout)
    open_bars: dict[ToolCall, tuple[CallBar, list[_BarFile]]] = {}

    def divert(hooked: Invocation) -> None:
        call = current_call()
        stream = sys.stderr if hooked["file"] is None else hooked["file"]
        # A file that the program has since put in place of `sys.stderr` is its own.
        is_standard = stream in standard or getattr(stream, "name", None) in ("<stderr>", "<stdout>")
        if call and is_standard:
            if call not in open_bars:
                open_bars[call] = CallBar(call), []
                call.before_end.append(lambda call: hooks.run(finish, call))
            hooked["file"] = _BarFile(stream, hooked["self"], *open_bars[call])

    def finish(call: ToolCall) -> None:
        """tqdm draws ten times a second at most, so a bar left open may be ahead of its last report."""
        _, files = open_bars.pop(call, (None, []))
        for file in files[:1]:
            file.report_to_call(closed=False)

    hooks.on(tqdm, "__init__", before=divert)
    hooks.on(tqdm, "refresh", after=lambda hooked: _moved(hooked["self"], closed=False))
    hooks.on(tqdm, "close", after=lambda hooked: _moved(hooked["self"], closed=True))


def _moved(bar: Any, closed: bool) -> None:
    if report := getattr(getattr(bar, "fp", None), "report_to_call", None):
        report(closed)


class _BarFile:
    """Stands in for a bar's stream, and ties the bar to its call. Once the call is over, it is that stream."""

    def __init__(self, stream: Any, bar: Any, call_bar: CallBar, siblings: list["_BarFile"]) -> None:
        self._stream, self._call_bar, self._siblings = stream, call_bar, siblings
        self._bar = weakref.ref(bar)  # Weak, because a bar that is dropped closes itself.
        self._silent = stream is not sys.stdout  # That may be the program's product, and has to stay whole.
        self._closed = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __eq__(self, other: object) -> bool:
        """tqdm compares a bar's stream with the standard ones to find the screen's size and to clear it."""
        return other is self or other is self._stream

    def write(self, text: str) -> Any:
        return len(text) if self._silent and not self._call_bar.call.ended else self._stream.write(text)

    def report_to_call(self, closed: bool) -> None:
        if self._call_bar.call.ended or self._closed:
            return
        if self not in self._siblings:  # Only now: a bar that is disabled never draws, and counts nothing.
            self._siblings.append(self)
        bars = [bar for file in tuple(self._siblings) if (bar := file._bar()) is not None]
        if closed:
            self._closed = True
            self._siblings.remove(self)
        if bars:
            self._call_bar.show([Bar(bar.n, bar.total, bar.desc, bar.unit) for bar in bars], count=self._silent)
