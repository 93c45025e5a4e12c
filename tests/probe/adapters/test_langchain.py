import asyncio
from typing import Annotated

import pytest

pytest.importorskip("langgraph")

from langchain_core.callbacks import BaseCallbackHandler, adispatch_custom_event, dispatch_custom_event
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import InjectedToolArg, ToolException, tool
from langgraph.checkpoint.memory import MemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode

from tests.probe.adapters.versions import needs
from tests.probe.adapters.watching import watching
from toolwatch.probe.calls.channel import emit_tool_progress
from toolwatch.probe.calls.groups import current_agent
from toolwatch.probe.calls.tool_call import current_call

needs_commands = needs("langgraph", "0.3")
needs_agents = needs("langchain", "1.0")
needs_a_model = needs("langchain-core", "0.3.20")  # Before it, no model can be made with a recent pydantic.


def asking(name, arguments=None):
    return AIMessage("", tool_calls=[{"name": name, "args": arguments or {}, "id": "c1"}])


def graph_of(function, checkpointer=None):
    graph = StateGraph(MessagesState)
    graph.add_node("tools", ToolNode([tool(function, infer_schema=True)], handle_tool_errors=True))
    graph.add_edge(START, "tools")
    return graph.compile(checkpointer=checkpointer)


@pytest.fixture(params=["sync", "async"])
def invoke(request):
    if request.param == "sync":
        return lambda graph, *args: graph.invoke(*args)
    return lambda graph, *args: asyncio.run(graph.ainvoke(*args))


@pytest.fixture
def call_in_graph(invoke):
    """Have a graph run one call, and give what was seen of it."""

    def run(function, arguments=None, name=None):
        function.__doc__ = "A tool."
        with watching() as watched:
            invoke(graph_of(function), {"messages": [asking(name or function.__name__, arguments)]})
        return watched

    return run


class Chat(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


def agent_with(function, **options):
    from langchain.agents import create_agent

    model = Chat(messages=iter([asking(function.__name__), "Done."]))
    return create_agent(model, [tool(function, description="A tool.")], **options)


@tool
def scan(shelf: str):
    """Scan a shelf."""
    return shelf.upper()


def test_the_programs_callbacks_hear_the_same_and_an_empty_list_hides_nothing():
    received = []

    class Listener(BaseCallbackHandler):
        def on_tool_end(self, output, **_):
            received.append(output)

    with watching() as watched:
        scan.invoke({"shelf": "north"}, {"callbacks": [Listener()]})
        scan.invoke("south", {"callbacks": []})
    assert received == ["NORTH"]
    assert [(call.arguments, call.result) for call in watched.calls] == [
        ({"shelf": "north"}, "NORTH"),
        ({"input": "south"}, "SOUTH"),
    ]


def test_the_channel_does_not_leak_to_the_caller():
    async def main():
        await scan.ainvoke({"shelf": "north"})
        return current_call(), emit_tool_progress("late")

    with watching() as watched:
        assert asyncio.run(main()) == (None, False)
    assert watched.rows == [("scan", "done")]


def test_a_handled_failure_is_one_even_as_a_plain_string():
    @tool
    def jam(times: int):
        """Jam."""
        raise ToolException("jammed")

    jam.handle_tool_error = jam.handle_validation_error = "Try later."
    with watching() as watched:
        assert [jam.invoke({"times": times}) for times in (1, "many")] == ["Try later."] * 2
    assert [call.error.split(":")[0] for call in watched.calls] == ["ToolException", "ValidationError"]


def test_a_raise_that_the_graph_handles_and_an_unknown_tool_fail(call_in_graph):
    def jam():
        raise OSError("jammed")

    assert call_in_graph(jam).errors == ["OSError: jammed"]
    assert call_in_graph(jam, name="sweep").rows == [("sweep", "error")]


def test_a_tool_that_calls_another_is_its_parent(call_in_graph):
    def survey():
        return scan.invoke("north")

    outer, inner = call_in_graph(survey).calls
    assert (outer.result, inner.parent) == ("NORTH", outer.id)


def test_injected_values_are_no_arguments(call_in_graph):
    def count(shelf: str, state: Annotated[dict, InjectedState]):
        return len(state["messages"])

    @tool
    def greet(word: str, user: Annotated[str, InjectedToolArg]):
        """Greet."""

    [call] = call_in_graph(count, {"shelf": "north"}).calls
    assert (call.arguments, call.result) == ({"shelf": "north"}, "1")
    with watching() as watched:
        greet.invoke({"word": "hello", "user": "u1"})
    assert watched.calls[0].arguments == {"word": "hello"}


@needs_commands
@pytest.mark.parametrize("message", [ToolMessage, lambda **fields: {"role": "tool", **fields}], ids=["object", "dict"])
@pytest.mark.parametrize(("status", "state"), [("error", "error"), ("success", "done")])
def test_a_command_is_judged_by_its_message(call_in_graph, message, status, state):
    from langgraph.types import Command

    def file():
        return Command(update={"messages": [message(content="full", tool_call_id="c1", status=status)]})

    assert [(call.state, call.error or call.result) for call in call_in_graph(file).calls] == [(state, "full")]


@needs_commands
def test_an_interrupt_is_a_pause_and_its_resumption_a_new_call(invoke):
    from langgraph.types import Command, interrupt

    def pay():
        """Pay."""
        return interrupt("Sure?")

    graph, thread = graph_of(pay, MemorySaver()), {"configurable": {"thread_id": "1"}}
    with watching() as watched:
        invoke(graph, {"messages": [asking("pay")]}, thread)
        invoke(graph, Command(resume="yes"), thread)
    assert watched.rows == [("pay", "interrupted"), ("pay", "done")]
    assert watched.errors == ["paused: the graph was interrupted"]


@needs("langchain", "1.7")
def test_a_handoff_to_the_parent_graph_succeeds():
    from langgraph.types import Command

    def transfer():
        return Command(goto="billing", graph=Command.PARENT)

    graph = StateGraph(MessagesState).add_node("desk", agent_with(transfer, name="desk"), destinations=("billing",))
    graph.add_node("billing", lambda state: {"messages": [("ai", "Paid.")]}).add_edge(START, "desk")
    with watching() as watched:
        assert graph.compile().invoke({"messages": ["Go"]})["messages"][-1].content == "Paid."
    assert [(call.name, call.state, call.agent) for call in watched.calls] == [("transfer", "done", "desk")]


def reject(request, run):
    run(request)
    return ToolMessage("not allowed", tool_call_id="c1", status="error")


def hide(request, run):
    try:
        return run(request)
    except OSError:
        return ToolMessage("Try later.", tool_call_id="c1")


def retry(request, run):
    try:
        return run(request)
    except OSError:
        return run(request)


@needs_agents
@pytest.mark.parametrize(
    ("middleware", "failures", "error"), [(reject, 0, "not allowed"), (hide, 1, "OSError: flaky"), (retry, 1, None)]
)
def test_a_call_is_one_row_whatever_middleware_does(middleware, failures, error):
    from langchain.agents.middleware import wrap_tool_call

    errors = [OSError("flaky")] * failures

    def fetch():
        if errors:
            raise errors.pop()
        return "fetched"

    with watching() as watched:
        agent_with(fetch, middleware=[wrap_tool_call(middleware)]).invoke({"messages": ["Go"]})
    assert [(call.state, call.error) for call in watched.calls] == [("error" if error else "done", error)]


@needs_a_model
def test_a_call_whose_arguments_are_not_json_fails(invoke):
    broken = {"name": "scan", "args": '{"shelf": ', "id": "c1", "error": "cut short"}
    with watching() as watched:
        invoke(Chat(messages=iter([AIMessage("", invalid_tool_calls=[broken])])), "Go")
    assert [(call.name, call.state, call.error) for call in watched.calls] == [("scan", "error", "cut short")]


@needs_a_model
def test_a_model_is_asked_in_its_agents_name(invoke):
    def replies():
        yield current_agent.get()

    model = Chat(messages=replies())
    with watching():
        reply = invoke(RunnableLambda(lambda text: model.invoke(text)), "Go", {"metadata": {"lc_agent_name": "desk"}})
    assert (reply.content, current_agent.get()) == ("desk", None)


@needs("langgraph", "0.6")
def test_the_stream_writer_reaches_the_row_and_the_program(call_in_graph):
    from langgraph.config import get_stream_writer

    def index():
        get_stream_writer()("starting")
        get_stream_writer()({"done": 1, "total": 4})

    watched = call_in_graph(index)
    assert (watched.lines, watched.fractions) == (["starting", '{"done": 1, "total": 4}'], [0.25])
    with watching() as watched:
        streamed = list(graph_of(index).stream({"messages": [asking("index")]}, stream_mode="custom"))
    assert (streamed, len(watched.lines)) == (["starting", {"done": 1, "total": 4}], 2)


@needs("langgraph", "1.3")
def test_output_deltas_and_the_runtimes_writer_reach_the_row(call_in_graph):
    from langgraph.prebuilt import ToolRuntime

    def index(runtime: ToolRuntime):
        runtime.emit_output_delta("shelf 1")
        runtime.stream_writer({"progress": 0.5})

    watched = call_in_graph(index)
    assert (watched.lines, watched.fractions) == (["shelf 1", '{"progress": 0.5}'], [0.5])
    assert watched.calls[0].arguments == {}


def test_custom_events_reach_the_row():
    @tool
    def index():
        """Index."""
        dispatch_custom_event("shelf", "north")

    @tool
    async def count():
        """Count."""
        await adispatch_custom_event("books", {"current": 3, "total": 4})

    with watching() as watched:
        index.invoke({})
        asyncio.run(count.ainvoke({}))
    assert (watched.lines, watched.fractions) == (["shelf: north", 'books: {"current": 3, "total": 4}'], [0.75])
