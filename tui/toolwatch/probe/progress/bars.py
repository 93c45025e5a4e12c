"""The progress bars that a call has made, shown as the call's own bar."""

import math
from typing import NamedTuple

from toolwatch.probe.calls.tool_call import ToolCall


class Bar(NamedTuple):
    done: float
    total: float | None
    label: str = ""
    unit: str = ""


class CallBar:
    def __init__(self, call: ToolCall) -> None:
        self.call = call
        self._fraction: float | None = None

    def show(self, bars: list[Bar], count: bool = True) -> None:
        """Of nested bars, the outermost with a total gives the fraction. With none, a `count` shows life."""
        before = self._fraction
        self._fraction = next((bar.done / bar.total for bar in bars if bar.total and math.isfinite(bar.total)), None)
        if self._fraction is not None:
            self.call.show(fraction=self._fraction)
            return
        if before is not None:
            self.call.show_no_fraction()
        if count and bars and (bar := bars[0]).done:
            self.call.show(f"{bar.label.rstrip(': ')}: {bar.done:.10g} {bar.unit}".removeprefix(": ").rstrip() + "\r")
