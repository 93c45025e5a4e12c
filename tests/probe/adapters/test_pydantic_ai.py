import asyncio
from dataclasses import dataclass

import pytest

pytest.importorskip("pydantic_ai")

import pydantic_ai
from opentelemetry.trace import NoOpTracer, NoOpTracerProvider
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    ModelRetry,
    RunContext,
    Tool,
    UnexpectedModelBehavior,
)
from pydantic_ai.messages import ModelResponse, ToolCallPart, ToolReturn
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.instrumented import InstrumentationSettings
from pydantic_ai.models.test import TestModel as AutoModel

from tests.probe.adapters.versions import has, needs
from tests.probe.adapters.watching import watching
from toolwatch.probe.calls.groups import current_agent

needs_capabilities = needs("pydantic-ai-slim", "1.80")


def scan() -> str:
    return "12 books"


def test_the_programs_instrumentation_gets_the_same_spans_and_none_hides_nothing():
    spans = []

    class Tracer(NoOpTracer):
        def start_span(self, name, *args, **kwargs):
            spans.append(name)
            return super().start_span(name, *args, **kwargs)

    class Provider(NoOpTracerProvider):
        def get_tracer(self, *args, **kwargs):
            return Tracer()

    agent = Agent(AutoModel(), tools=[scan])
    agent.instrument = InstrumentationSettings(tracer_provider=Provider())
    agent.run_sync("Go")
    unwatched = spans.copy()
    with watching() as watched:
        agent.run_sync("Go")
        agent.instrument = False
        agent.run_sync("Go")
    assert {"execute_tool scan", "running tool"} & set(unwatched)
    assert spans == unwatched * 2
    assert watched.rows == [("scan", "done")] * 2


@needs_capabilities
def test_an_agent_is_still_named_after_its_variable():
    async def main():
        librarian = Agent(AutoModel(custom_output_text="Counted."), tools=[scan])
        async with librarian.iter("Go") as run:
            async for _ in run:
                pass
        return librarian.name

    unwatched = asyncio.run(main())
    assert unwatched == "librarian" or not has("pydantic-ai-slim", "2.82")
    with watching() as watched:
        assert asyncio.run(main()) == unwatched
    assert (watched.calls[0].agent, watched.run.answer) == (unwatched, "Counted.")


def test_structured_output_is_the_answer_and_no_call():
    class Count(BaseModel):
        books: int

    def rich():
        return ToolReturn("12 books", metadata={"shelf": 1})

    with watching() as watched:
        Agent(AutoModel(custom_output_args={"books": 12}), tools=[rich], output_type=Count).run_sync("Go")
    assert [(call.name, call.result) for call in watched.calls] == [("rich", "12 books")]
    assert watched.run.answer == '{"books": 12}'


def ask_first(ctx):
    if not ctx.tool_call_approved:
        raise ApprovalRequired
    return "paid"


@pytest.mark.parametrize("tool", [Tool(scan, requires_approval=True), Tool(ask_first, takes_ctx=True)])
@pytest.mark.parametrize("approved", [True, False])
def test_a_call_that_needs_approval_pauses_and_runs_only_if_approved(tool, approved):
    agent = Agent(AutoModel(), tools=[tool], output_type=[str, DeferredToolRequests])
    with watching() as watched:
        first = agent.run_sync("Go")
        # Early 1.x holds a tool that always needs approval back before any hook.
        paused = (
            ["paused: waiting for approval"] if has("pydantic-ai-slim", "1.80") or tool.takes_ctx else watched.errors
        )
        assert (watched.errors, watched.run.answer) == (paused, None)
        verdicts = DeferredToolResults(approvals={first.output.approvals[0].tool_call_id: approved})
        agent.run_sync(message_history=first.all_messages(), deferred_tool_results=verdicts)
    assert [call.state for call in watched.calls] == ["interrupted"] * len(paused) + ["done" if approved else "error"]


def test_a_deferred_call_pauses():
    def later():
        raise CallDeferred

    with watching() as watched:
        Agent(AutoModel(), tools=[later], output_type=[str, DeferredToolRequests]).run_sync("Go")
    assert watched.rows == [("later", "interrupted")]


def test_the_bad_call_that_ends_the_run_has_a_row():
    model = FunctionModel(lambda *_: ModelResponse([ToolCallPart("scan", {"shelf": 1})]))
    with watching() as watched, pytest.raises(UnexpectedModelBehavior):
        Agent(model, tools=[scan]).run_sync("Go")
    assert watched.rows == [("scan", "error")] * 2


def test_a_retry_shows_what_the_tool_raised():
    errors = [ModelRetry("try the south shelf")]

    def look():
        if errors:
            raise errors.pop()

    with watching() as watched:
        Agent(AutoModel(), tools=[look]).run_sync("Go")
    assert [(call.state, call.error) for call in watched.calls] == [
        ("error", "ModelRetry: try the south shelf"),
        ("done", None),
    ]


@needs_capabilities
@pytest.mark.parametrize(("kind", "error"), [("handle", "OSError: jammed"), ("skip", "skipped: no"), ("retry", None)])
def test_a_capability_does_not_hide_what_became_of_the_tool(kind, error):
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.exceptions import SkipToolExecution

    class Handle(AbstractCapability):
        async def on_tool_execute_error(self, ctx, **_):
            return "Try later."

    class Skip(AbstractCapability):
        async def before_tool_execute(self, ctx, **_):
            raise SkipToolExecution("no")

    class Retry(AbstractCapability):
        async def wrap_tool_execute(self, ctx, *, args, handler, **_):
            try:
                return await handler(args)
            except OSError:
                return await handler(args)

    errors = [OSError("jammed")]

    def jam():
        if errors:
            raise errors.pop()

    capability = {"handle": Handle, "skip": Skip, "retry": Retry}[kind]()
    with watching() as watched:
        Agent(AutoModel(), tools=[jam], capabilities=[capability]).run_sync("Go")
    assert [(call.state, call.error) for call in watched.calls] == [("error" if error else "done", error)]


def test_an_output_function_has_a_row():
    errors = [ModelRetry("too few")]

    def file_report(books: int) -> str:
        if errors:
            raise errors.pop()
        return f"{books} filed"

    with watching() as watched:
        Agent(AutoModel(custom_output_args={"books": 12}), output_type=file_report).run_sync("Go")
    assert [(call.name, call.arguments, call.error or call.result) for call in watched.calls] == [
        ("final_result", {"books": 12}, "ModelRetry: too few"),
        ("final_result", {"books": 12}, "12 filed"),
    ]


@needs("pydantic-ai-slim", "2.40")
def test_an_emitted_event_reaches_the_row():
    @dataclass(kw_only=True)
    class ShelfEvent(pydantic_ai.CustomEvent):
        done: int
        total: int

    async def index(ctx: RunContext):
        await ctx.emit(ShelfEvent(done=1, total=4))

    with watching() as watched:
        Agent(AutoModel(), tools=[index]).run_sync("Go")
    assert (watched.lines, watched.fractions) == (['shelf: {"done": 1, "total": 4}'], [0.25])


@needs_capabilities
def test_a_model_is_asked_in_its_agents_name():
    def reply(*_):
        return ModelResponse([pydantic_ai.TextPart(current_agent.get())])

    async def stream(*_):
        yield current_agent.get()

    async def main():
        async with agent.run_stream("Go") as streamed:
            output = await streamed.get_output()
        return output, current_agent.get()

    agent = Agent(FunctionModel(reply, stream_function=stream), name="desk")
    with watching():
        assert agent.run_sync("Go").output == "desk"
        assert asyncio.run(main()) == ("desk", None)
