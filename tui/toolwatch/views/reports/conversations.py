"""A run's conversations in the summary."""

from collections.abc import Iterator
from typing import Any

from toolwatch.core.analysis.conversations import conversations, most_notable
from toolwatch.core.model.run import Run
from toolwatch.views.wording import conversation_words, words

_ROWS_SHOWN = 10
_WIDTH = 120


def conversation_lines(run: Run, width: int | None) -> Iterator[str]:
    """A short table, for a run that has several."""
    if len(run.conversations) < 2:
        return
    from toolwatch.views.wording.conversation_table import GAP, column_widths, fitted  # It is slow to load.

    rows = conversations(run)
    shown = rows if len(rows) <= _ROWS_SHOWN else most_notable(rows)[:_ROWS_SHOWN]
    skipped = conversation_words.shared_start(rows)
    lines = [conversation_words.cells(row, skipped) for row in shown]
    widths = column_widths(lines, (width or _WIDTH) - 4)
    order = "" if shown is rows else ", those with failures first and then the dearest"
    yield from ("", f"{words.counted(run.conversations_begun, 'conversation')}{order}:")
    glyphs = [words.STATE_GLYPHS.get(row.state, " ") for row in shown]
    for glyph, line in zip([" ", *glyphs], [{column: column for column in widths}, *lines], strict=True):
        cells = GAP.join(fitted(column, line[column], size) for column, size in widths.items())
        yield f"  {fitted('task', glyph, 2)}{cells}".rstrip()
    if more := run.conversations_begun - len(shown):
        yield f"  … and {more:,} more"


def conversations_data(run: Run) -> Iterator[dict[str, Any]]:
    for row in conversations(run):
        totals, usage = row.totals, row.totals.usage
        yield {
            "id": totals.id,
            "title": totals.title,
            "group": totals.group,
            "requests": totals.requests,
            "calls": totals.calls,
            "failed": totals.failed,
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "cost_usd": usage.cost_usd,
            "whole": {"tokens": not usage.without_tokens, "cost": usage.cost_is_whole},
            "duration_s": row.duration_s,
            "answer": row.answer,
        }
