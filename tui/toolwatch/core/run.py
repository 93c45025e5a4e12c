"""The one state that every view draws. `fold` makes new ones; nothing changes a `Run` or a `Call` that exists."""

import sys
from collections import deque
from dataclasses import dataclass, field, fields
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

from toolwatch.core.compositor import DONE, ERROR, INTERRUPTED, RUNNING, Lines, ProgressLine, render_progress
from toolwatch.core.output import Output
from toolwatch.core.text import plain


class Limits(NamedTuple):
    finished_calls: int = 10_000
    call_lines: int = 2_000
    console_lines: int = 10_000
    line_chars: int = 10_000
    output_bytes: int = 32 * 2**20
    reply_chars: int = 200_000


UNLIMITED = Limits(*[sys.maxsize] * len(Limits._fields))


@dataclass(slots=True)
class Call:
    """One tool call. Times are on the run's clock, and `None` where the source gave none."""

    id: str
    name: str
    number: int
    """Its place in start order."""
    state: str = RUNNING
    parent: str | None = None
    agent: str | None = None
    arguments: Any = None
    repeat: int = 1
    """How many calls of this tool have had these arguments, up to and with this one."""
    begun: bool = False
    """False while the model is still writing the call."""
    running_children: int = 0
    started: float | None = None
    heard: float | None = None
    fraction: float | None = None
    pace: tuple[float, float] | None = None
    """The time and fraction from which its rate is measured."""
    advanced: float | None = None
    output: Output = field(default_factory=Output)
    shed: int = 0
    ended: float | None = None
    end_number: int = 0
    """Its place in end order."""
    result: Any = None
    error: str | None = None
    traceback: str | None = None

    def copy(self) -> "Call":
        call = Call(*_fields_of(self))
        call.output = self.output.copy()
        return call

    @property
    def duration(self) -> float | None:
        return None if self.started is None or self.ended is None else max(self.ended - self.started, 0.0)

    @property
    def failed(self) -> bool:
        return self.state in (ERROR, INTERRUPTED)


_fields_of = attrgetter(*(field.name for field in fields(Call)))


class Reply(NamedTuple):
    """A model's text, raw: a control code may be split between two of its pieces."""

    text: str
    agent: str | None
    reasoning: bool
    nested: bool
    open: bool = True


class Question(NamedTuple):
    id: str
    text: str
    kind: str
    call: str | None


class Timing(NamedTuple):
    """Totals that stay exact when calls are dropped. A call counts while none of its children runs."""

    working: int = 0
    peak: int = 0
    tool_s: float = 0.0
    busy_s: float = 0.0
    since: float | None = None


@dataclass(slots=True)
class Run:
    """Everything known of a run. Public: `counts`, `answer`, `feed` and `render`."""

    limits: Limits = field(default_factory=Limits)
    title: str = ""
    calls: dict[str, Call] = field(default_factory=dict)
    """The calls held, in start order."""
    running: dict[str, None] = field(default_factory=dict)
    lines: Lines = field(default_factory=dict)
    questions: dict[str, Question] = field(default_factory=dict)
    console: Output = field(default_factory=Output)
    replies: tuple[Reply, ...] = ()
    notices: tuple[str, ...] = ()
    agents: frozenset[str] = frozenset()
    """The first two agents that made calls: enough to tell whether there are several."""
    latest_tool: str | None = None

    done: int = 0
    errors: int = 0
    interrupted: int = 0
    shed: int = 0
    events: int = 0
    shape: int = 0
    """Grows whenever a call is added, moved or ended: a view's cue to lay its rows out again."""

    started: float | None = None
    latest: float | None = None
    timing: Timing = field(default_factory=Timing)
    slowest: tuple[Call, ...] = ()

    over: bool = False
    cut_short: bool = False
    """Its source ended, or was left, before the run did."""
    exit_code: int | None = None
    error: str | None = None
    traceback: str | None = None
    usage: dict[str, float] = field(default_factory=dict)
    """`input_tokens`, `output_tokens`, `cost_usd` and `duration_s`, as far as the source gave them."""

    # What the fold needs to keep the limits and to spot repeats.
    successes: deque[str] = field(default_factory=deque)
    failures: deque[str] = field(default_factory=deque)
    output_bytes: int = 0
    signatures: dict[int, int] = field(default_factory=dict)

    @property
    def counts(self) -> dict[str, int]:
        """Calls by state: exact, also of calls that are no longer held."""
        return {RUNNING: len(self.running), DONE: self.done, ERROR: self.errors, INTERRUPTED: self.interrupted}

    @property
    def total(self) -> int:
        return len(self.running) + self.done + self.errors + self.interrupted

    @property
    def answer(self) -> str | None:
        """The last reply that is neither reasoning nor a sub-agent's."""
        said = (reply for reply in reversed(self.replies) if not (reply.reasoning or reply.nested))
        return next((text for reply in said if (text := plain(reply.text).strip())), None)

    def feed(self, max_lines: int = 0) -> list[ProgressLine]:
        """The last `max_lines` lines of the feed; 0 gives all that are held."""
        return list(islice(reversed(self.lines.values()), max_lines if max_lines > 0 else None))[::-1]

    def render(self, *, max_lines: int = 8, max_line_chars: int = 120) -> str:
        """The feed as `render_progress` draws it."""
        return render_progress(self.feed(max_lines), max_lines=max_lines, max_line_chars=max_line_chars)

    def ancestors(self, call: Call) -> list[Call]:
        """From the parent up, as far as they are held."""
        found = []
        while call.parent is not None and (parent := self.calls.get(call.parent)) and parent.number < call.number:
            found.append(call := parent)
        return found
