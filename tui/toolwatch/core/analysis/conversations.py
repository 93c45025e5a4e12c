"""A row for each conversation of a run."""

from collections.abc import Callable
from typing import NamedTuple

from toolwatch.core.feed.details import DONE, ERROR, RUNNING
from toolwatch.core.model.call import Call
from toolwatch.core.model.conversation_totals import ConversationTotals
from toolwatch.core.model.group import FAILED
from toolwatch.core.model.run import Run
from toolwatch.values.json_data import to_json
from toolwatch.values.text import plain


class ConversationRow(NamedTuple):
    totals: ConversationTotals
    task: str
    """Its title, or its question if the questions tell more of the run's conversations apart."""
    group: str
    """Empty unless the run has several."""
    state: str
    """`ERROR` if its last request or its group failed. `DONE` needs an answer or a group's outcome, so a
    conversation that has neither, and is not running, has the state `""`."""
    outcome: str | None
    """That of its group."""
    duration_s: float | None
    answer: str | None

    @property
    def steps(self) -> int:
        return self.totals.requests + self.totals.calls


SORT_KEYS: dict[str, Callable[[ConversationRow], tuple[float | str, ...]]] = {
    "#": lambda row: (row.totals.number,),
    "failed": lambda row: (row.state != ERROR, -row.totals.failed),
    "cost": lambda row: (-(row.totals.usage.cost_usd or 0.0),),
    "tokens": lambda row: (-(row.totals.usage.input_tokens or 0) - (row.totals.usage.output_tokens or 0),),
    "time": lambda row: (-(row.duration_s or 0.0),),
    "steps": lambda row: (-row.steps,),
    "task": lambda row: (row.task.casefold(),),
    "group": lambda row: (row.group,),
    "answer": lambda row: (not row.answer, (row.answer or "").casefold()),
}
"""By column. The worst or the largest comes first."""


def conversations(run: Run, now: float | None = None) -> list[ConversationRow]:
    """In start order. The work grows with the number of conversations, not with that of their calls."""
    if not run.conversations:
        return []
    held = sorted(run.conversations.values(), key=lambda totals: totals.number)
    running = {run.calls[key].conversation for key in run.running}
    by_question = len({totals.question for totals in held}) > len({totals.title for totals in held})
    now = run.latest if now is None else now
    rows = []
    for totals in held:
        is_running = totals.id in running
        outcome = group.outcome if (group := run.held_groups.get(totals.group or "")) else None
        answer = totals.answer
        if answer is None and not is_running and (last := run.calls.get(totals.last_request or "")):
            answer = _structured_answer(run, last) or _reported_answer(run, last)
        if is_running:
            state = RUNNING
        elif outcome == FAILED or totals.last_failed:
            state = ERROR
        else:
            state = DONE if answer or outcome else ""
        end = now if is_running else totals.ended
        duration_s = None if end is None or totals.started is None else max(end - totals.started, 0.0)
        task = (totals.question if by_question else totals.title) or ""
        group_name = (totals.group or "") if len(run.groups) > 1 else ""
        rows.append(ConversationRow(totals, task, group_name, state, outcome, duration_s, answer))
    return rows


def most_notable(rows: list[ConversationRow]) -> list[ConversationRow]:
    """Those with failures first, and then the most costly."""
    return sorted(rows, key=lambda row: [SORT_KEYS[column](row) for column in ("failed", "cost", "tokens")])


def _structured_answer(run: Run, last: Call) -> str | None:
    """Structured output comes as a call of a tool that nobody runs. In a run that was stopped, it may be a real one."""
    request = last.request
    if not request or last.state != DONE or len(request.asked) != 1 or request.asked[0].row:
        return None
    is_output = request.forced_call or (run.over and not run.ending.is_bad and not request.calls_reported)
    return to_json(request.asked[0].arguments) if is_output else None


def _reported_answer(run: Run, last: Call) -> str | None:
    """A transcript may leave out a sub-agent's last reply, which is then the result of the call that started it."""
    if last.parent is None:
        return run.answer if run.over and run.conversations_begun == 1 else None
    parent = run.calls.get(last.parent)
    if parent and parent.state == DONE and last.request and last.request.calls_reported:
        return plain(parent.result).strip() or None if isinstance(parent.result, str) else None
    return None
