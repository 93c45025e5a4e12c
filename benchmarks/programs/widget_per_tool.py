"""The peer that Textual's own guide leads to: widgets for each tool, and `call_from_thread` for each event."""

from collections.abc import Callable
from functools import partial

from textual.app import App, ComposeResult
from textual.containers import HorizontalGroup
from textual.widgets import Label, ProgressBar


class ToolRow(HorizontalGroup):
    def compose(self) -> ComposeResult:
        self.bar, self.line = ProgressBar(total=1.0), Label(markup=False)
        yield from (self.bar, self.line)

    def report(self, line: str, progress: float) -> None:
        self.bar.update(progress=progress)
        self.line.update(line)


class WidgetPerTool(App[None]):
    """`j` and `k` name the selected call, as they do in toolwatch."""

    BINDINGS = (("j", "select(2)"), ("k", "select(1)"))

    def __init__(self, tools: int, work: Callable[[list[Callable[..., object]]], None]) -> None:
        super().__init__()
        self._rows, self._work, self._selected = [ToolRow() for _ in range(tools)], work, Label("call_1 ")

    def compose(self) -> ComposeResult:
        yield from (self._selected, *self._rows)

    def on_ready(self) -> None:
        self.run_worker(self._run_tools, thread=True)

    def action_select(self, number: int) -> None:
        self._selected.update(f"call_{number} ")

    def _run_tools(self) -> None:
        self._work([partial(self.call_from_thread, row.report) for row in self._rows])
        assert all(row.bar.progress == 1.0 for row in self._rows)
        self.call_from_thread(self.exit)
