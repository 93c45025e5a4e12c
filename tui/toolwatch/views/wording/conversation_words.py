"""How every view words a conversation's row."""

from toolwatch.core.analysis.conversations import ConversationRow
from toolwatch.values.prefixes import shared_length
from toolwatch.values.text import one_line
from toolwatch.views.wording import run_words, words

COLUMNS = ("#", "task", "group", "outcome", "steps", "failed", "tokens", "cost", "time", "answer")
TEXT_COLUMNS = ("task", "group", "outcome", "answer")
"""The others hold figures."""

_SHARED_CHARS = 24
_TEXT_CHARS = 300


def shared_start(rows: list[ConversationRow]) -> int:
    """How many characters to leave out of each task, where all begin with the same long text."""
    tasks = sorted({row.task for row in rows})
    shared = tasks[0][: shared_length(tasks[0], tasks[-1])] if len(tasks) > 1 else ""
    return max(shared.rfind(" ", 0, -_SHARED_CHARS // 2) + 1, 0) if len(shared) > _SHARED_CHARS else 0


def cells(row: ConversationRow, skipped: int = 0) -> dict[str, str]:
    """A text for each of `COLUMNS`. `skipped` is from `shared_start`."""
    totals = row.totals
    at_least = "" if totals.whole else "≥"
    return {
        "#": f"{totals.number:,}",
        "task": ("…" if skipped else "") + one_line(row.task[skipped : skipped + _TEXT_CHARS]),
        "group": row.group,
        "outcome": row.outcome or "",
        "steps": f"{at_least}{row.steps:,}",
        "failed": f"{at_least}{totals.failed:,}",
        "tokens": run_words.token_total(totals.usage),
        "cost": run_words.cost_total(totals.usage),
        "time": "" if row.duration_s is None else at_least + words.duration(row.duration_s),
        "answer": one_line((row.answer or "")[:_TEXT_CHARS]),
    }
