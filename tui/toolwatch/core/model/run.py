"""The one state that every view draws. `fold` makes new ones; nothing changes a `Run` or a `Call` that exists."""

import sys
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from toolwatch.core.feed.compositor import Lines, ProgressLine, render_progress
from toolwatch.core.feed.details import DONE, ERROR, INTERRUPTED, RUNNING
from toolwatch.core.model.bookkeeping import Bookkeeping
from toolwatch.core.model.call import REQUEST, TOOL, Call, Origin, Request
from toolwatch.core.model.conversation_totals import ConversationTotals
from toolwatch.core.model.gate import GateStatus, HeldRequest
from toolwatch.core.model.group import FAILED, Group
from toolwatch.core.model.output import Output
from toolwatch.core.model.replies import Reply
from toolwatch.core.model.statistics import Statistics, Usage
from toolwatch.core.model.time_totals import TimeTotals

SLOWEST = 5


class Limits(NamedTuple):
    finished_calls: int = 10_000
    """Tool calls and model requests together."""
    call_lines: int = 2_000
    console_lines: int = 10_000
    line_chars: int = 10_000
    held_bytes: int = 48 * 2**20
    """The one budget for output, values, errors, prompts and replies. See `core/fold/budget.py`."""
    reply_chars: int = 200_000


UNLIMITED = Limits(*[sys.maxsize] * len(Limits._fields))


class Question(NamedTuple):
    id: str
    text: str
    kind: str
    call: str | None
    asked: float | None = None


class Ending(NamedTuple):
    """How one run ended."""

    title: str
    exit_code: int | None
    error: str | None
    cut_short: bool
    interrupted: int
    """How many of its tool calls were interrupted."""
    stopped_by: str | None = None

    @property
    def is_bad(self) -> bool:
        unfinished = self.cut_short or self.stopped_by or (self.exit_code is None and self.interrupted)
        return bool(self.exit_code or self.error or unfinished)


@dataclass(slots=True)
class Run:
    """Everything known of a run. Public: `counts`, `answer`, `feed` and `render`."""

    limits: Limits = field(default_factory=Limits)
    title: str = ""
    calls: dict[str, Call] = field(default_factory=dict)
    """The tool calls and model requests held, in start order. An inferred row leaves if it proves to be no call."""
    running: dict[str, None] = field(default_factory=dict)
    """The ids of those running, of both kinds."""
    running_requests: dict[str, None] = field(default_factory=dict)
    held: dict[str, HeldRequest] = field(default_factory=dict)
    """Those of the running requests that the gate has not let through yet."""
    gate: GateStatus = field(default_factory=GateStatus)
    successes: deque[str] = field(default_factory=deque)
    """The ids of the held calls and requests that succeeded, in end order."""
    failures: deque[str] = field(default_factory=deque)
    """The ids of those that failed or were interrupted."""
    unanswered: dict[str, Origin] = field(default_factory=dict)
    """The requests that asked for calls which have not all been seen to run."""
    lines: Lines = field(default_factory=dict)
    """The feed. Requests have no line."""
    plan_ids: Sequence[str] = ()
    """The ids of the lines of the feed that are steps of a plan."""
    questions: dict[str, Question] = field(default_factory=dict)
    console: Output = field(default_factory=Output)
    replies: tuple[Reply, ...] = ()
    """The conversation to show, with each text once. The same tuple for as long as nothing in it changes."""
    notices: tuple[str, ...] = ()
    no_probe: str | None = None
    """The notice that says why no probe could attach."""
    agents: frozenset[str] = frozenset()
    """The first two agents that made calls: enough to tell whether there are several."""
    groups: frozenset[str] = frozenset()
    """The first two groups that made calls. Show a call's group only if there are two."""
    held_groups: dict[str, Group] = field(default_factory=dict)
    """By name, in the order in which they were first seen."""
    group_outcomes: Counter[str] = field(default_factory=Counter)
    """How many groups have each outcome, held or not."""
    group_kind: str = "group"
    """The source's word for a group, such as `test`."""
    conversations: dict[str, ConversationTotals] = field(default_factory=dict)
    """By id. The one with the latest request comes last. Views use `analysis.conversations`."""
    conversations_begun: int = 0
    latest_tool: str | None = None
    last_ended: str | None = None
    calls_before_prompt: int | None = None
    """How many calls and requests came before the user's latest message, if the source reports those."""

    # Tool calls only.
    done: int = 0
    errors: int = 0
    interrupted: int = 0

    requests: int = 0
    failed_requests: int = 0
    truncated_requests: int = 0
    refused_requests: int = 0
    withdrawn_requests: int = 0
    """They are among the failed ones."""
    replayed_requests: int = 0
    saved_usd: float | None = None
    """What the replayed requests once cost."""
    calls_made: int = 0
    """Calls and requests so far, held or not. It is the `number` of the next one."""
    dropped: int = 0
    """Finished calls and requests that are no longer held."""
    shed: int = 0
    """Lines of output that were left out before they reached the fold."""
    events: int = 0
    shape: int = 0
    """Grows whenever a call is added, moved, ended or removed: a view's cue to lay its rows out again."""

    started: float | None = None
    latest: float | None = None
    clock_shift: float | None = 0.0
    """Add it to an event's timestamp to get the run's time. It is not 0 once a later run's clock has restarted."""
    timing: TimeTotals = field(default_factory=TimeTotals)
    slowest: tuple[Call, ...] = ()
    """Tool calls only."""
    slowest_requests: tuple[Call, ...] = ()
    usage: Usage = field(default_factory=Usage)
    unpriced: tuple[str, ...] = ()
    """The first few reasons why the cost is incomplete."""
    statistics: dict[tuple[str, str], Statistics] = field(default_factory=dict)
    """By kind and name. Views use `by_tool` and `by_model`."""

    over: bool = False
    cut_short: bool = False
    """Its source ended, or was left, before the run did."""
    exit_code: int | None = None
    error: str | None = None
    traceback: str | None = None
    traceback_printed: bool = False
    """The program printed the traceback itself, so the console has it."""
    earlier_runs: tuple[Ending, ...] = ()
    """The runs before this one in the same file."""

    bookkeeping: Bookkeeping = field(default_factory=Bookkeeping)
    """For the fold only."""

    @property
    def counts(self) -> dict[str, int]:
        """Tool calls by state: exact, also of calls that are no longer held."""
        running = len(self.running) - len(self.running_requests)
        return {RUNNING: running, DONE: self.done, ERROR: self.errors, INTERRUPTED: self.interrupted}

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def answer(self) -> str | None:
        """The last reply that is neither reasoning nor a sub-agent's."""
        return self.bookkeeping.replies.answer(stopped=self.ending.is_bad)

    @property
    def ending(self) -> Ending:
        interrupted = self.interrupted - sum(earlier.interrupted for earlier in self.earlier_runs)
        return Ending(self.title, self.exit_code, self.error, self.cut_short, interrupted, self.gate.stopped_by)

    @property
    def went_wrong(self) -> bool:
        """Whether a tool call, a group or the run failed, or did not reach its end. This is `--fail-on-error`."""
        ended_badly = any(end.is_bad for end in (*self.earlier_runs, self.ending))
        return bool(self.errors or self.interrupted or self.group_outcomes[FAILED] or ended_badly or not self.over)

    def feed(self, max_lines: int = 0) -> list[ProgressLine]:
        """The last `max_lines` lines of the feed; 0 gives all that are held."""
        return list(islice(reversed(self.lines.values()), max_lines if max_lines > 0 else None))[::-1]

    def render(self, *, max_lines: int = 8, max_line_chars: int = 120) -> str:
        """The feed as `render_progress` draws it."""
        return render_progress(self.feed(max_lines), max_lines=max_lines, max_line_chars=max_line_chars)

    def request(self, key: str | None) -> Request | None:
        """The request with this id, if it is held."""
        call = self.calls.get(key or "")
        return call.request if call else None

    def ancestors(self, call: Call) -> list[Call]:
        """From the parent up, as far as they are held."""
        found = []
        while call.parent is not None and (parent := self.calls.get(call.parent)) and parent.number < call.number:
            found.append(call := parent)
        return found

    def failed_groups(self) -> list[Group]:
        if not self.group_outcomes[FAILED]:
            return []
        return [group for group in self.held_groups.values() if group.outcome == FAILED]

    def slowest_of_all(self) -> list[Call]:
        """Tool calls and model requests together."""
        return sorted((*self.slowest, *self.slowest_requests), key=lambda call: -(call.duration or 0.0))[:SLOWEST]

    def by_tool(self) -> list[Statistics]:
        """Figures for each tool's finished calls, held or not, with the most time first."""
        return self._statistics_of(TOOL)

    def by_model(self) -> list[Statistics]:
        return self._statistics_of(REQUEST)

    def _statistics_of(self, kind: str) -> list[Statistics]:
        found = (figures for key, figures in self.statistics.items() if key[0] == kind and figures.calls)
        return sorted(found, key=lambda figures: (-(figures.total_s or 0.0), -figures.calls))
