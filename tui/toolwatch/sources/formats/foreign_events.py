"""Making events out of another agent's records. Each has the file's time or none, never the time it was read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack, cast

from toolwatch.protocol.events import StreamEvent, StreamEventType, metadata_of, notice
from toolwatch.protocol.payloads import (
    AgentTextMetadata,
    AskedCallFields,
    ErrorMetadata,
    NoticeMetadata,
    OutputMetadata,
    RequestEndMetadata,
    RequestStartMetadata,
    RunEndMetadata,
    RunStartMetadata,
    TodoFields,
    TodosMetadata,
    ToolCallFields,
)
from toolwatch.sources.model_apis.parsed_reply import TRUNCATED
from toolwatch.sources.pricing.cached_rates import list_price
from toolwatch.sources.pricing.usage import BilledUsage
from toolwatch.values.text import cut_at_word, one_line

_TITLE_CHARS = 50


class ForeignAgent(NamedTuple):
    name: str
    parent: str | None = None
    """The id of the call that started it."""
    instance: str = ""
    """Tells apart the agents that one call started, as a workflow does."""


MAIN = ForeignAgent("main")


def run_start(program: str, prompt: str, cwd: object, time: float | None) -> StreamEvent:
    """A session's file is named by an id, so its first prompt makes a better title."""
    title = f'{program} "{cut_at_word(one_line(prompt), _TITLE_CHARS)}"'
    return StreamEvent(
        StreamEventType.RUN_START,
        time,
        title,
        metadata=RunStartMetadata(cwd=cwd) if cwd and isinstance(cwd, str) else None,
    )


def run_failure(error: str) -> StreamEvent:
    return StreamEvent(StreamEventType.ERROR, None, error=error)


def run_end(mid_turn: bool, totals: dict[str, float] | None = None) -> Iterator[StreamEvent]:
    metadata = cast(RunEndMetadata, dict(totals or {}))
    if mid_turn:
        metadata["interrupted"] = True
        yield notice("The stream ends in the middle of a turn.")
    yield StreamEvent(StreamEventType.RUN_END, None, metadata=metadata)


def uncounted_request() -> StreamEvent:
    """Marks the totals as lower bounds."""
    event = notice("A turn was cut off before all its tokens were counted.")
    event.metadata = metadata_of(event, NoticeMetadata) | NoticeMetadata(unread_request=True)
    return event


def user_message(prompt: str, time: float | None) -> StreamEvent:
    return StreamEvent(StreamEventType.USER_MESSAGE, time, prompt)


def text_piece(text: str, agent: ForeignAgent, time: float | None = None, reasoning: bool = False) -> StreamEvent:
    metadata = AgentTextMetadata(parent_id=agent.parent) if agent.parent else None
    return StreamEvent(StreamEventType.DELTA_TEXT, time, text, None, metadata, None, reasoning, agent.name)


def text_end(agent: ForeignAgent) -> StreamEvent:
    return StreamEvent(StreamEventType.STREAM_END, None, agent_id=agent.name)


def plan(owner: str, steps: dict[str, tuple[str, str]]) -> StreamEvent:
    """`steps` holds each step's task and status by its id."""
    todos = [TodoFields(id=key, task=task, status=status) for key, (task, status) in steps.items()]
    return StreamEvent(StreamEventType.TODO_UPDATED, None, agent_id=owner, metadata=TodosMetadata(todos=todos))


def text_of(content: object) -> str:
    """A tool's result, which is text or a list of blocks. A picture is named, not spelt out."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(map(text_of, content))
    if isinstance(content, dict):
        return str(content.get("text", content.get("tool_name") or f"[{content.get('type', 'data')}]"))
    return "" if content is None else str(content)


@dataclass(slots=True)
class ForeignCall:
    """Makes the events of one tool call."""

    id: str
    name: str | None
    agent: ForeignAgent = MAIN

    def report(self, kind: StreamEventType, time: float | None = None, **fields: Unpack[ToolCallFields]) -> StreamEvent:
        call: ToolCallFields = {"id": self.id, "name": self.name, **fields}
        return StreamEvent(kind, time, None, call, agent_id=self.agent.name)

    def start(self, arguments: Any, time: float | None = None) -> StreamEvent:
        return self.report(StreamEventType.TOOL_CALL_START, time, arguments=arguments, parent_id=self.agent.parent)

    def output(self, text: str | None, time: float | None = None, stream: str = "stdout") -> Iterator[StreamEvent]:
        if text:
            progress = self.report(StreamEventType.TOOL_PROGRESS, time)
            progress.content, progress.metadata = text, OutputMetadata(stream=stream)
            yield progress

    def result(self, result: Any, time: float | None = None, errors_as_text: bool = True, **fields: Any) -> StreamEvent:
        """A transcript shows only what the model was told, so unless an exit code says more, `Error:` is a failure."""
        kind = StreamEventType.TOOL_CALL_RESULT
        return self.report(kind, time, result=result, errors_as_text=errors_as_text, **fields)

    def failure(self, error: str, time: float | None = None, **fields: Unpack[ToolCallFields]) -> StreamEvent:
        failure = self.report(StreamEventType.ERROR, time, **fields)
        failure.error = error
        return failure

    def interruption(self, time: float | None = None, **fields: Unpack[ToolCallFields]) -> StreamEvent:
        interruption = self.report(StreamEventType.ERROR, time, **fields)
        interruption.metadata = ErrorMetadata(interrupted=True)
        return interruption


@dataclass(slots=True)
class ForeignRequest:
    """Makes the events of one model request."""

    id: str
    agent: ForeignAgent = MAIN
    model: object = None
    response_id: object = None
    stop_reason: object = None

    def start(self, time: float | None) -> StreamEvent:
        metadata: RequestStartMetadata = {"request_id": self.id, "calls_reported": True}
        if self.model:
            metadata["model"] = str(self.model)
        if self.agent.parent:
            metadata["parent_id"] = self.agent.parent
        if self.agent.instance:
            metadata["thread"] = self.agent.instance
        return StreamEvent(StreamEventType.MODEL_REQUEST_START, time, None, None, metadata, agent_id=self.agent.name)

    def piece(self, text: str, time: float | None, reasoning: bool) -> StreamEvent:
        return StreamEvent(StreamEventType.MODEL_DELTA, time, text, None, {"request_id": self.id}, None, reasoning)

    def end(
        self, time: float | None, calls: list[AskedCallFields], usage: BilledUsage, provider: str
    ) -> list[StreamEvent]:
        """Its end, and its cost at the provider's list prices."""
        metadata: RequestEndMetadata = {"request_id": self.id, "calls": list(calls)}
        if usage.input_tokens is not None:
            metadata["input_tokens"] = usage.input_tokens
        if usage.cached_tokens is not None:
            metadata["cached_tokens"] = usage.cached_tokens
        if usage.output_tokens is not None:
            metadata["output_tokens"] = usage.output_tokens
        if self.response_id is not None:
            metadata["response_id"] = str(self.response_id)
        if self.stop_reason is not None:
            metadata["stop_reason"] = str(self.stop_reason)
            if metadata["stop_reason"] in TRUNCATED:
                metadata["truncated"] = True
        error = "refusal: the model refused" if self.stop_reason == "refusal" else None
        cost = list_price(str(self.model or "an unnamed model"), usage, provider).as_metadata(self.id)
        return [
            StreamEvent(StreamEventType.MODEL_REQUEST_END, time, None, None, metadata, error),
            StreamEvent(StreamEventType.MODEL_COST, None, None, None, cost),
        ]
