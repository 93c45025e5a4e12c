import asyncio

import pytest

pytest.importorskip("agents")

import agents
from agents import Agent, RunConfig, Runner, function_tool
from agents.tracing import get_trace_provider, set_trace_provider
from agents.tracing.provider import DefaultTraceProvider
from openai import AsyncOpenAI
from openai.types import responses

from tests.probe.adapters.watching import watching
from toolwatch.probe.calls.groups import current_agent


def scan() -> str:
    return "12 books"


@pytest.fixture(autouse=True)
def traced():
    """What the program's own processor hears. There is no other, so nothing can be uploaded."""
    received = []

    class Processor(agents.TracingProcessor):
        on_trace_start = on_trace_end = on_span_start = shutdown = force_flush = lambda *args: None

        def on_span_end(self, span):
            received.append(span.span_data.type)

    before = get_trace_provider()
    set_trace_provider(DefaultTraceProvider())
    agents.set_trace_processors([Processor()])
    agents.set_tracing_disabled(True)
    yield received
    set_trace_provider(before)


@pytest.fixture
def agent_with(server):
    server.script = [[("scan", {})], "Done."]
    return lambda *tools, name="main", **options: Agent(
        name, tools=list(tools), model=agents.OpenAIChatCompletionsModel("scripted", AsyncOpenAI()), **options
    )


def run(agent, prompt="Go", **options):
    return asyncio.run(Runner.run(agent, prompt, **options))


def test_tracing_that_is_off_stays_off_and_hides_nothing(agent_with, traced):
    with watching() as watched:
        run(agent_with(function_tool(scan)))
        agents.set_tracing_disabled(False)
        run(agent_with(function_tool(scan)), run_config=RunConfig(tracing_disabled=True))
    assert watched.rows == [("scan", "done")] * 2
    assert traced == []


def test_the_programs_processor_hears_the_same(agent_with, traced):
    agents.set_tracing_disabled(False)
    run(agent_with(function_tool(scan)))
    unwatched = traced.copy()
    with watching() as watched:
        run(agent_with(function_tool(scan)))
    assert "function" in unwatched
    assert traced == unwatched * 2
    assert watched.rows == [("scan", "done")]


def test_a_handoff_has_a_row_and_later_calls_name_the_new_agent(agent_with, server):
    server.script = [[("transfer_to_clerk", {})], [("scan", {})], "Done."]
    with watching() as watched:
        run(agent_with(handoffs=[agent_with(function_tool(scan), name="clerk")]))
    assert [(call.name, call.agent, call.result) for call in watched.calls] == [
        ("transfer_to_clerk", "main", "handed to clerk"),
        ("scan", "clerk", "12 books"),
    ]


@pytest.mark.parametrize("approved", [True, False])
def test_a_call_that_needs_approval_pauses_and_runs_only_if_approved(agent_with, approved):
    agent = agent_with(function_tool(scan, needs_approval=True))

    async def main():
        first = await Runner.run(agent, "Go")
        state = first.to_state()
        (state.approve if approved else state.reject)(first.interruptions[0])
        await Runner.run(agent, state)

    with watching() as watched:
        asyncio.run(main())
    assert (watched.calls[0].state, watched.calls[0].error) == ("interrupted", "paused: waiting for approval")
    assert [call.state for call in watched.calls].count("done") == approved


@pytest.mark.parametrize(("needs_approval", "state"), [(False, "done"), (True, "interrupted")])
def test_an_agent_as_a_tool_nests_and_pauses_with_its_calls(agent_with, server, needs_approval, state):
    server.script = {"Go": [[("ask", {"input": "Count"})], "Done."], "Count": [[("scan", {})], "Twelve."]}
    clerk = agent_with(function_tool(scan, needs_approval=needs_approval), name="clerk")
    with watching() as watched:
        run(agent_with(clerk.as_tool("ask", "Ask the clerk.")))
    assert watched.rows == [("ask", state), ("scan", state)]
    assert watched.calls[1].parent == watched.calls[0].id


async def hang():
    await asyncio.Event().wait()


async def jam(context, arguments):
    raise OSError("jammed")


@agents.tool_input_guardrail
def forbid(data):
    return agents.ToolGuardrailFunctionOutput.reject_content("not today")


def test_failures_that_the_sdk_hands_on_as_text(agent_with, server):
    server.script = [[("hang", {}), ("scan", {})], "Done."]
    with watching() as watched:
        run(agent_with(function_tool(hang, timeout=0.001), function_tool(scan, tool_input_guardrails=[forbid])))
    assert [call.error.split(":")[0] for call in watched.calls] == ["ToolTimeoutError", "rejected"]


def test_a_result_that_a_guardrail_rejects_is_a_failure(agent_with):
    guardrail = agents.tool_output_guardrail(forbid.guardrail_function)
    tool = agents.FunctionTool("scan", "Scan.", {}, lambda *_: asyncio.sleep(0, "12 books"))
    tool.tool_output_guardrails = [guardrail]
    with watching() as watched:
        run(agent_with(tool))
    assert watched.errors == ["rejected: not today"]


def test_a_hand_made_tool_shows_its_own_exception(agent_with):
    with watching() as watched, pytest.raises(agents.UserError):
        run(agent_with(agents.FunctionTool("scan", "Scan.", {}, jam)))
    assert watched.calls[0].error == "OSError: jammed"


@pytest.mark.parametrize(("recovers", "error"), [(False, "OSError: jammed"), (True, None)])
def test_a_failing_tool_under_another_name_fails_unless_its_wrapper_recovers(agent_with, recovers, error):
    @function_tool
    def inner():
        raise OSError("jammed")

    async def wrapper(context, arguments):
        text = await inner.on_invoke_tool(context, arguments)
        return "12 books" if recovers else f"[inner] {text}"

    with watching() as watched:
        run(agent_with(agents.FunctionTool("scan", "Scan.", {}, wrapper)))
    assert [(call.name, call.error) for call in watched.calls] == [("scan", error)]


def test_a_second_handoff_in_one_turn_fails(agent_with, server):
    server.script = [[("transfer_to_clerk", {}), ("transfer_to_porter", {})], "Done."]
    with watching() as watched:
        run(agent_with(handoffs=[agent_with(name="clerk"), agent_with(name="porter")]))
    assert watched.rows == [("transfer_to_clerk", "done"), ("transfer_to_porter", "error")]


def test_a_call_that_is_always_rejected_fails(agent_with, server):
    server.script = [[("scan", {})], [("scan", {})], "Done."]
    agent = agent_with(function_tool(scan, needs_approval=True))

    async def main():
        first = await Runner.run(agent, "Go")
        state = first.to_state()
        state.reject(first.interruptions[0], always_reject=True)
        await Runner.run(agent, state)

    with watching() as watched:
        asyncio.run(main())
    assert watched.calls[-1].error.startswith("rejected: ")


def test_a_model_is_asked_in_its_agents_name(agent_with, server):
    server.script, names = ["Done."], []
    agent = agent_with(instructions=lambda context, agent: names.append(current_agent.get()) or "Help.")

    async def streamed():
        async for _ in Runner.run_streamed(agent, "Go").stream_events():
            pass

    with watching():
        run(agent)
        asyncio.run(streamed())
    assert names == ["main", "main"]


def test_a_guardrails_agent_does_not_give_the_answer(agent_with, server):
    server.script = {"Go": ["Done."], "Check": ["Harmless."]}

    @agents.output_guardrail
    async def check(context, agent, output):
        await Runner.run(agent_with(name="checker"), "Check")
        return agents.GuardrailFunctionOutput(None, tripwire_triggered=False)

    with watching() as watched:
        run(agent_with(output_guardrails=[check]))
    assert watched.run.answer == "Done."


class AsksOnce(agents.Model):
    """For the calls that only the Responses API can carry."""

    stream_response = None

    def __init__(self, call):
        text = responses.ResponseOutputText(type="output_text", text="Done.", annotations=[])
        done = {"id": "m", "type": "message", "role": "assistant", "status": "completed", "content": [text]}
        self.replies = iter([call, responses.ResponseOutputMessage(**done)])

    async def get_response(self, *args, **kwargs):
        return agents.ModelResponse([next(self.replies)], agents.Usage(), None)


@pytest.mark.parametrize(
    ("code", "needs_approval", "state"),
    [(0, False, "done"), (2, False, "error"), (None, False, "error"), (0, True, "interrupted")],
)
def test_the_shell_tool_is_judged_by_its_exit_code(code, needs_approval, state):
    def execute(request):
        if code is None:
            raise OSError("no shell")
        outcome = agents.ShellCallOutcome("exit", code)
        return agents.ShellResult([agents.ShellCommandOutput(stdout="built", outcome=outcome)])

    asked = {"id": "s", "call_id": "s1", "type": "shell_call", "status": "completed", "action": {"commands": ["make"]}}
    model = AsksOnce(responses.ResponseFunctionShellToolCall(**asked))
    with watching() as watched:
        run(Agent("main", model=model, tools=[agents.ShellTool(executor=execute, needs_approval=needs_approval)]))
    assert [(call.name, call.arguments["commands"], call.state) for call in watched.calls] == [
        ("shell", ["make"], state)
    ]


def test_a_custom_tool_that_raises_fails():
    model = AsksOnce(responses.ResponseCustomToolCall(type="custom_tool_call", call_id="c", name="sql", input="drop"))
    with watching() as watched:
        run(Agent("main", model=model, tools=[agents.CustomTool("sql", "Run SQL.", jam)]))
    assert [(call.arguments, call.error) for call in watched.calls] == [({"input": "drop"}, "OSError: jammed")]
