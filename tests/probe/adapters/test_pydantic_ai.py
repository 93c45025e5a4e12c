import asyncio

import pytest
from opentelemetry.trace import NoOpTracer, NoOpTracerProvider
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    InstrumentationSettings,
    Tool,
    ToolReturn,
    UnexpectedModelBehavior,
)
from pydantic_ai.models.test import TestModel as AutoModel

from tests.conformance.drivers.pydantic_ai import PydanticAI
from tests.probe.adapters.watching import watching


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
    assert "execute_tool scan" in unwatched
    assert spans == unwatched * 2
    assert watched.rows == [("scan", "done")] * 2


def test_an_agent_is_still_named_after_its_variable():
    async def main():
        librarian = Agent(AutoModel(custom_output_text="Counted."), tools=[scan])
        async with librarian.iter("Go") as run:
            async for _ in run:
                pass
        return librarian.name

    with watching() as watched:
        assert asyncio.run(main()) == "librarian"
    assert (watched.calls[0].agent, watched.run.answer) == ("librarian", "Counted.")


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
        assert (watched.errors, watched.run.answer) == (["paused: waiting for approval"], None)
        verdicts = DeferredToolResults(approvals={first.output.approvals[0].tool_call_id: approved})
        agent.run_sync(message_history=first.all_messages(), deferred_tool_results=verdicts)
    assert [call.state for call in watched.calls] == ["interrupted", "done"][: 1 + approved]


def test_a_deferred_call_pauses():
    def later():
        raise CallDeferred

    with watching() as watched:
        Agent(AutoModel(), tools=[later], output_type=[str, DeferredToolRequests]).run_sync("Go")
    assert watched.rows == [("later", "interrupted")]


def test_the_bad_call_that_ends_the_run_has_a_row(server):
    server.script = [[("scan", {"shelf": 1})]]
    with watching() as watched, pytest.raises(UnexpectedModelBehavior):
        PydanticAI(server).agent("main", [scan]).run_sync("Go")
    assert watched.rows == [("scan", "error")] * 2
