"""A row of the run: one tool call or model request. Only the fold changes a `Call`, after copying it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, NamedTuple

from toolwatch.core.feed.details import ERROR, INTERRUPTED, RUNNING
from toolwatch.core.model.output import Output
from toolwatch.core.model.prompt_size import PromptEdit, PromptSize
from toolwatch.core.model.replies import StreamedText
from toolwatch.protocol.payloads import MessageFields, OfferedToolFields

TOOL, REQUEST = "tool", "request"
"""The kinds of `Call`."""
WAITING, THINKING, WRITING, WRITING_CALL = "waiting", "thinking", "writing", "writing_call"
"""The phases of a running `Request`."""


class StackFrame(NamedTuple):
    file: str
    line: int | None
    function: str
    source: str
    user: bool
    """The frame is in the user's code, not in a library."""


class Stack(NamedTuple):
    frames: tuple[StackFrame, ...]
    """Outermost first."""
    unavailable: str | None
    """Why there are no frames."""
    taken: float | None


class Subprocess(NamedTuple):
    pid: int
    command: str


class AskedCall(NamedTuple):
    """A tool call as the model wrote it."""

    id: str | None
    name: str
    arguments: Any
    row: str | None = None
    """The id of its `Call`, exact or inferred. `None` while nobody is known to have run it."""


class Fingerprint(NamedTuple):
    """A tool call that has ended, in little room."""

    tool: str
    call: int
    """A hash of its tool and arguments."""
    outcome: int
    """A hash of its result or error."""
    failed: bool
    opening: str
    """How its result or error begins."""


class Stretch(NamedTuple):
    """Messages in a row: their place in a request, their place in the list that they come from, and how many."""

    at: int
    source_at: int
    length: int


@dataclass(slots=True)
class Request:
    """What a model request has beyond what every `Call` has. `None` is unknown."""

    number: int = 0
    """Its place among the run's requests, from 1."""
    api: str | None = None
    provider: str | None = None
    host: str | None = None
    stream: bool = False
    settings: dict[str, Any] | None = None
    """Such as the temperature, under the API's own names."""
    conversation: str | None = None
    """The id of its conversation's first request. A request for embeddings is in none."""
    follows: str | None = None
    """The request from whose reply it carries on. A retry has that of its first attempt."""

    # What was sent. `conversation.conversation` puts the whole of it together.
    previous: str | None = None
    reused: tuple[Stretch, ...] = ()
    """The messages that the request `previous` had too. `messages` fills the other places."""
    messages: tuple[MessageFields, ...] = ()
    message_count: int = 0
    """The length of `messages`, also once the budget has dropped them."""
    system: str | None = None
    tools: tuple[OfferedToolFields, ...] = ()

    # What analysis needs. The budget never drops it.
    size: PromptSize | None = None
    edit: PromptEdit | None = None
    cache_asked: bool = False
    """The prompt marks something to be cached."""
    fingerprints: tuple[Fingerprint, ...] = ()
    """Of the calls that it asked for, once the conversation has gone on."""

    # What came back.
    phase: str = WAITING
    writing_call: str | None = None
    first_token_s: float | None = None
    streamed_text: StreamedText = field(default_factory=StreamedText)
    streamed_reasoning: StreamedText = field(default_factory=StreamedText)
    asked: tuple[AskedCall, ...] = ()
    status: int | None = None
    reply_model: str | None = None
    """The model as the reply names it. The `Call`'s name is the model that was asked for."""
    response_id: str | None = None
    stop_reason: str | None = None
    """In the provider's own word."""
    truncated: bool = False
    """The reply was cut short by a limit on its length."""
    unreadable: bool = False
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    cost_stated: bool = False
    """The provider stated the cost, so it is no estimate."""
    unpriced: str | None = None
    """The billable usage that `cost_usd` leaves out, or why there is no cost."""

    refused: bool = False
    """toolwatch turned it down, at a limit or a miss, so it never reached the provider."""
    withdrawn: bool = False
    """It ended while it was held, so it never reached the provider."""
    replayed: bool = False
    """Its reply came from a recording, and cost nothing."""
    difference: str | None = None
    """How it differs from the closest request of the recording that is being replayed."""
    saved_usd: float | None = None
    """What a replayed request once cost."""

    attempt: int = 1
    retry_after_s: float | None = None
    """The wait that the provider asked for."""
    retried_after_s: float | None = None
    """The wait that really came before the next attempt."""

    # The fold's bookkeeping, which no view reads.
    calls_reported: bool = False
    """Its source reports the tool calls itself, so none are inferred."""
    forced_call: bool = False
    """The model had to call one named tool, which is how structured output is asked for."""
    continued: bool = False
    """A later request follows it."""
    turn_key: int | None = None
    """A hash of the model's last turn in its prompt."""
    question_at: int = 0
    """The place of the first message after that turn."""
    question_key: int | None = None
    """A hash of the last message."""
    reported_late_s: float = 0.0
    """How far the run's clock had passed its start when it was reported, as in a transcript."""
    other_s_at_end: float = 0.0
    """The run's unexplained time when this request ended. See `TimeTotals.explain`."""
    person_s_at_end: float = 0.0
    """The time that the run had waited for a person when this request ended."""

    @property
    def length(self) -> int:
        """How many messages it sent."""
        return self.message_count + sum(stretch.length for stretch in self.reused)

    @property
    def kept(self) -> int:
        """How many messages at its start are those at the start of `previous`."""
        return self.reused[0].length if self.reused and self.reused[0][:2] == (0, 0) else 0

    def own_stretches(self) -> Iterator[Stretch]:
        """Where its own `messages` stand: in the gaps between those that it reuses, and after them."""
        at = taken = 0
        for reused in self.reused:
            if reused.at > at:
                yield Stretch(at, taken, reused.at - at)
                taken += reused.at - at
            at = reused.at + reused.length
        yield Stretch(at, taken, self.message_count - taken)

    @property
    def text(self) -> str:
        """Raw, as is `reasoning`: pass it through `text.plain` to show it."""
        return str(self.streamed_text)

    @property
    def reasoning(self) -> str:
        return str(self.streamed_reasoning)


@dataclass(slots=True)
class Call:
    """One tool call or model request. Times are on the run's clock, and `None` where the source gave none."""

    id: str
    name: str
    """The tool's name, or the model's."""
    number: int
    """Its place in start order."""
    request: Request | None = None
    state: str = RUNNING
    detail: str = ""
    """One plain line: the latest progress, the result or the error. A request has `call_words.request_detail`."""
    parent: str | None = None
    depth: int = 0
    agent: str | None = None
    group: str | None = None
    conversation: str | None = None
    """The id of the conversation that it counts in."""
    pid: int | None = None
    inferred: bool = False
    """The call was not reported, but read from a reply and the next request. It has the times of its batch."""
    batch_size: int = 1
    """How many calls the model asked for together with an inferred one, itself included."""
    asked_by: str | None = None
    """The request whose reply asked for it."""
    arguments: Any = None
    repeat: int = 1
    """How many calls of this tool have had these arguments, up to and with this one."""
    begun: bool = False
    """False while the model is still writing the call."""
    started: float | None = None
    last_active: float | None = None
    fraction: float | None = None
    pace: tuple[float, float] | None = None
    """The time and fraction from which its rate is measured."""
    advanced: float | None = None
    """When its fraction last changed."""
    output: Output = field(default_factory=Output)
    shed: int = 0
    stack: Stack | None = None
    """The latest stack that was taken."""
    subprocesses: tuple[Subprocess, ...] = ()
    """The subprocesses that are running, or that were running when the call was interrupted."""
    matched_by: str | None = None
    """How an inferred call was matched with its subprocesses, if it has had any. See `protocol/inferred.py`."""
    exit_code: int | None = None
    """That of an inferred call's last subprocess."""
    ended_by_person: bool = False
    """Somebody at the viewer has ended one of its subprocesses."""
    ended: float | None = None
    end_number: int = 0
    """Its place in end order."""
    ends_before: int = 0
    """How many calls had ended when it was made. It orders calls where there are no times."""
    result: Any = None
    error: str | None = None
    traceback: str | None = None
    trimmed: bool = False
    """Some of its values, error or prompt was dropped to stay in the budget. For its output, see `output.dropped`."""

    # The fold's bookkeeping, which no view reads.
    running_children: int = 0
    """How many of its tool calls are running, without the inferred ones."""
    value_bytes: int = 0
    """What it counts against the budget, apart from its output."""

    def copy(self) -> "Call":
        call = Call(*_call_fields(self))
        call.output = self.output.copy()
        if self.request:
            call.request = Request(*_request_fields(self.request))
        return call

    @property
    def kind(self) -> str:
        return REQUEST if self.request else TOOL

    @property
    def origin(self) -> "Origin":
        return Origin(self.pid, self.group, self.parent)

    @property
    def duration(self) -> float | None:
        if self.started is None or self.ended is None:
            return None
        return self.ended - self.started if self.ended > self.started else 0.0

    @property
    def failed(self) -> bool:
        return self.state in (ERROR, INTERRUPTED)


_call_fields = attrgetter(*(field.name for field in fields(Call)))
_request_fields = attrgetter(*(field.name for field in fields(Request)))


class Origin(NamedTuple):
    """Where a call or request was made. All those of one conversation have the same origin."""

    pid: int | None
    group: str | None
    parent: str | None
