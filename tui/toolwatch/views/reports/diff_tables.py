"""The figures of two runs side by side, by tool or by model."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from toolwatch.core.analysis.diff.comparison import Change
from toolwatch.core.model.statistics import Statistics
from toolwatch.values.text import cut_at_word
from toolwatch.views.wording import run_words, words

_ROWS_SHOWN = 20
_NAME_CHARS = 30


class _Column(NamedTuple):
    title: str
    value: Callable[[Statistics], float | None]
    text: Callable[[Statistics], str]
    amount: Callable[[float], str] | None = None
    """Formats the size of a change, where that is not plain from the two figures."""


def _tokens(figures: Statistics) -> int | None:
    usage = figures.usage
    return (usage.input_tokens or 0) + (usage.output_tokens or 0) if run_words.token_total(usage) else None


def _time(figures: Statistics) -> str:
    return ("~" if figures.inferred else "") + words.duration(figures.total_s)


_COLUMNS = (
    _Column("failed", lambda figures: figures.failures, lambda figures: f"{figures.failures:,}"),
    _Column("time", lambda figures: figures.total_s, _time, words.duration),
    _Column(
        "tokens", _tokens, lambda figures: run_words.token_total(figures.usage), lambda count: words.tokens(int(count))
    ),
    _Column("cost", lambda figures: figures.usage.cost_usd, lambda figures: run_words.cost_total(figures.usage)),
)


def table(title: str, counted: str, changes: list[Change], width: int | None) -> Iterator[str]:
    """A cell is `A → B`, or one figure if both are the same. A column that has nothing to say is left out."""
    if not changes:
        return
    shown = changes[:_ROWS_SHOWN]
    columns = [_Column(counted, lambda figures: figures.calls, lambda figures: f"{figures.calls:,}")]
    columns += [column for column in _COLUMNS if any(column.value(side) for change in shown for side in change)]
    lines = _lines(title, columns, shown)
    if width is not None and max(map(cell_len, lines)) > width:  # The size of a change is the first thing to go.
        lines = _lines(title, [column._replace(amount=None) for column in columns], shown)
    yield from ("", *lines)
    if len(changes) > len(shown):
        yield f"  … and {len(changes) - len(shown):,} more that changed less"


def _lines(title: str, columns: list[_Column], changes: list[Change]) -> list[str]:
    rows = [[f"{title}, A → B", *(column.title for column in columns)]]
    for change in changes:
        rows.append([f"  {cut_at_word(change.a.name, _NAME_CHARS)}", *(_cell(column, change) for column in columns)])
    widths = [max(map(cell_len, cells)) for cells in zip(*rows, strict=True)]
    return ["   ".join(map(set_cell_size, row, widths)).rstrip() for row in rows]


def _cell(column: _Column, change: Change) -> str:
    """A figure that the run does not give is `?`. With no calls at all it is 0."""
    values = [column.value(side) for side in change]
    if values == [None, None]:
        return ""
    a, b = (column.text(side) if column.value(side) is not None else "?" if side.calls else "0" for side in change)
    if a == b:
        return a
    if column.amount is None or values[0] is None or values[1] is None:
        return f"{a} → {b}"
    return f"{a} → {b} ({'+' if values[1] > values[0] else '-'}{column.amount(abs(values[1] - values[0]))})"
