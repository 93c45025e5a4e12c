"""The keys of an event's `tool_call` and `metadata`, for each kind of event.

docs/reference/recording.md says what they mean.

    StreamEvent(StreamEventType.RUN_END, metadata={"exit_code": 0})
    metadata_of(event, RunEndMetadata).get("exit_code")

mypy checks both lines, with the help of tests/support/mypy_payloads.py. All are plain dicts when the program runs.
To add a key, add it here: `checking.py` picks its check by its type. A key has the same check wherever it appears.
"""

from typing import Annotated, Any, Required, TypedDict

Text = str | None
Flag = bool | None
Count = Annotated[int | None, "not negative"]
Amount = Annotated[float | None, "not negative"]
Share = Annotated[float | None, "from 0 to 1"]
Status = Annotated[int | str | None, "an HTTP status, or the word of a to-do item"]
CommandLine = Annotated[str | list[str] | None, "one text, once checked"]
Arguments = Annotated[Any, "a tool's arguments"]


class ToolCallFields(TypedDict, total=False):
    """The `tool_call` of any event."""

    id: Text
    name: Text
    arguments: Arguments
    parent_id: Text
    result: Any
    summary: Text
    errors_as_text: Flag
    inferred: Flag  # The event is for an inferred row, and opens none where there is no such row.
    call_id: Text  # PraisonAI's other names for `id`.
    tool_call_id: Text


class CorrelationMetadata(TypedDict, total=False):
    """Where PraisonAI's events name their call, if they have no `tool_call`."""

    id: Text
    correlation_id: Text
    step_id: Text
    approval_id: Text


class RunStartMetadata(TypedDict, total=False):
    cwd: Text
    unix_time: Any
    probed: Flag


class TokenCounts(TypedDict, total=False):
    input_tokens: Count
    cached_tokens: Count
    output_tokens: Count


class RunEndMetadata(TokenCounts, total=False):
    exit_code: int | None
    interrupted: Flag
    cost_usd: Amount
    duration_s: Amount


class ErrorMetadata(TypedDict, total=False):
    traceback: Text
    printed: Flag
    interrupted: Flag


class OutputMetadata(TypedDict, total=False):
    """For `tool_progress` and `console_output`. A tool may add keys of its own."""

    progress: Share
    no_fraction: Flag
    stream: Any  # "stdout" or "stderr". It is not checked, since a model request has a flag of this name.
    printed: Flag
    delivered: Flag
    captured: Flag


class ShedMetadata(TypedDict, total=False):
    count: Count


class NoticeMetadata(TypedDict, total=False):
    no_probe: Flag
    unread_request: Flag


class GroupEndMetadata(TypedDict, total=False):
    group: Text
    kind: Text
    outcome: Text
    score: float | None


class AgentTextMetadata(TypedDict, total=False):
    """For `delta_text` and `stream_end`."""

    parent_id: Text


class TodoFields(TypedDict, total=False):
    id: Text
    task: Text
    status: Status


class TodosMetadata(TypedDict, total=False):
    todos: list[TodoFields] | None


class ApprovalMetadata(TypedDict, total=False):
    """For `approval_request` and `approval_result`."""

    approval_id: Text
    call_id: Text
    kind: Text
    approved: Flag


class StartMetadata(TypedDict, total=False):
    """For `tool_call_start`. The start of a model request has these too."""

    group: Text
    pid: Count


class FrameFields(TypedDict, total=False):
    file: Required[str]
    line: Count
    function: Required[str]
    source: Required[str]
    user: Required[bool]


class StackMetadata(TypedDict, total=False):
    frames: list[FrameFields] | None
    unavailable: Text


class SubprocessMetadata(TypedDict, total=False):
    """For `subprocess_start` and `subprocess_end`."""

    pid: Count
    command: CommandLine
    exit_code: int | None
    ended_by_person: Flag
    matched_by: Text  # How an inferred call was chosen for it: see `inferred.py`.
    unprobed: Any  # These two are for the viewer's side of the probe, which reads them before they are checked.
    relayed: Any


class PartFields(TypedDict, total=False):
    type: Required[str]
    text: Text
    id: Text
    name: Text
    arguments: Arguments
    result: Any
    is_error: Flag
    media_type: Text
    chars: Count
    size: Count


class MessageFields(TypedDict):
    role: str
    parts: list[PartFields]


class OfferedToolFields(TypedDict, total=False):
    name: Required[str]
    description: Text
    parameters: Any


class AskedCallFields(TypedDict, total=False):
    id: Text
    name: Required[str]
    arguments: Arguments


class StretchFields(TypedDict):
    at: Annotated[int, "not negative"]
    previous_at: Annotated[int, "not negative"]
    count: Annotated[int, "not negative"]


class RequestMetadata(TypedDict, total=False):
    """What each event of a model request has."""

    request_id: Text


class RequestStartMetadata(RequestMetadata, StartMetadata, total=False):
    model: Text
    api: Text
    provider: Text
    host: Text
    stream: Any  # A flag. See `OutputMetadata`.
    parent_id: Text
    calls_reported: Flag
    forced_call: Flag
    cache_asked: Flag
    thread: Text
    settings: Any
    system_chars: Count
    tools_chars: Count
    previous_id: Text
    kept: Count
    reused: list[StretchFields] | None
    messages: list[MessageFields] | None
    system: Text
    tools: list[OfferedToolFields] | None


class ModelDeltaMetadata(RequestMetadata, total=False):
    writing_call: Text


class RequestEndMetadata(RequestMetadata, TokenCounts, total=False):
    status: Status
    retry_after_s: Amount
    interrupted: Flag
    unreadable: Flag
    model: Text
    response_id: Text
    stop_reason: Text
    truncated: Flag
    calls: list[AskedCallFields] | None


class HeldMetadata(RequestMetadata, total=False):
    """It comes again if the reason changes. At a miss, the event's `content` is the diff."""

    held_for: Text  # "paused", "limit", "in_flight" or "miss".
    difference: Text  # At a miss, what differs, in a few words.
    can_reuse: Flag


class ReleasedMetadata(RequestMetadata, total=False):
    """A request that is sent without having been held has no such event."""

    outcome: Text  # "sent", "refused", "replayed" or "reused".
    saved_usd: Amount


class LimitFields(TypedDict, total=False):
    name: Required[str]  # "max_cost", "max_tokens", "max_requests" or "max_repeats".
    limit: Amount
    used: Amount
    estimated: Flag


class GateMetadata(TypedDict, total=False):
    """The gate's whole state. The event's `content` says why it asks or has stopped the run."""

    limits: list[LimitFields] | None
    paused: Flag
    replaying: Flag
    asking: Text  # A limit's name, or "replay_miss".
    request_id: Text  # The held request that the question is about.
    raise_to: Amount
    stopped_by: Text  # As `asking`.


class StoredReplyMetadata(RequestMetadata, total=False):
    """For `model_reply`, which only recordings get."""

    packed: Text


class CostMetadata(RequestMetadata, total=False):
    cost_usd: Amount
    stated: Flag
    unpriced: Text
