import asyncio
import subprocess
import sys
import threading

import pytest

from tests.support.api_replies import requests_in
from tests.support.linked import linked_to
from toolwatch import Agent, Run, ScriptedModel, emit_tool_progress, fold, tool_progress_channel, tracked
from toolwatch.usage_error import UsageError


@pytest.fixture
def events():
    with linked_to((seen := []).append):
        yield seen


def calls_in(events):
    return [call for call in fold(Run(), events).calls.values() if call.kind == "tool"]


def agent_with(tools, *replies, **options):
    """It answers with what its tools returned."""
    return Agent(name="clerk", tools=tools, model=ScriptedModel([*replies, " | ".join]), **options)


def scan(shelf):
    emit_tool_progress("halfway", progress=0.5)
    return f"{shelf} is full"


@pytest.mark.parametrize("stream", [True, False])
def test_events_go_to_the_emitter_and_to_the_viewers(events, stream):
    agent, emitted = agent_with([scan], ["Let me look.", ("scan", {"shelf": "north"})], stream=stream), []
    agent.stream_emitter.add_callback(emitted.append)
    assert agent.start("Go.") == "north is full"
    but_for_requests = [event for event in events if not event.type.startswith("model_")]
    assert [(event.type, event.content, event.tool_call) for event in emitted] == [
        (event.type, event.content, event.tool_call) for event in but_for_requests
    ]
    assert any(event.type == "delta_tool_call" for event in events) == stream
    run = fold(Run(), events)
    assert [reply.text for reply in run.replies] == ["Let me look.", "north is full"]
    [call] = calls_in(events)
    assert (call.state, call.agent, call.arguments, call.fraction) == ("done", "clerk", {"shelf": "north"}, 0.5)


@pytest.mark.parametrize("stream", [True, False])
def test_a_scripted_reply_is_a_request_with_no_tokens_and_no_cost(events, stream):
    reply = ["Let me look.", ("scan", {"shelf": "north"})]
    agent_with([scan], reply, stream=stream, instructions="Be brief.").start("Go.")
    first, second = requests_in(events)
    assert (first.agent, first.start["model"], first.start["stream"]) == ("clerk", "scripted", stream)
    assert (first.start["system"], [tool["name"] for tool in first.start["tools"]]) == ("Be brief.", ["scan"])
    assert (first.text, first.end["calls"]) == ("Let me look.", [{"name": "scan", "arguments": {"shelf": "north"}}])
    assert (second.state, second.text, second.cost) == ("done", "north is full", None)
    assert set(second.end) == {"request_id", "status"}
    assert second.start["messages"][-1]["parts"][0]["result"] == "north is full"


def test_latency_comes_before_each_reply(monkeypatch):
    monkeypatch.setattr("time.sleep", (waits := []).append)
    Agent(model=ScriptedModel(["All there."], delay=0.1, latency=2)).start("Go.")
    assert waits == [2, 0.1, 0.1]


def test_unwatched_a_tool_reaches_the_programs_own_channel_and_each_start_begins_anew():
    agent, received = agent_with([scan], ("scan", {"shelf": "north"})), []
    with tool_progress_channel(received.append):
        assert [agent.start("Go."), agent.start("Again.")] == ["north is full"] * 2
    assert [event.content for event in received] == ["halfway"] * 2


def test_sync_and_async_calls_of_one_reply_overlap_and_keep_their_order(events):
    together = threading.Barrier(3)

    def weigh(share):
        together.wait()
        emit_tool_progress(progress=share)
        return {"share": share, "token": "for the model"}

    async def rest():
        await asyncio.to_thread(together.wait)
        emit_tool_progress(progress=0.9)

    answer = agent_with([weigh, rest], [("weigh", {"share": 0.1}), ("rest", ""), ("weigh", {"share": 0.2})]).start(
        "Go."
    )
    assert answer == '{"share": 0.1, "token": "for the model"} | null | {"share": 0.2, "token": "for the model"}'
    assert [call.fraction for call in calls_in(events)] == [0.1, 0.9, 0.2]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (("scan", '{"shelf": '), "the arguments are not valid JSON: Expecting value"),
        (("scan", "[1]"), "the arguments are not a JSON object"),
        (("scan", {"shelf": "north", "row": 1}), "wrong arguments: got an unexpected keyword argument 'row'"),
        (("sweep", {}), "no tool is named 'sweep'; the tools are: scan, jam"),
        (("jam", {}), "TypeError: jammed"),
    ],
)
def test_a_failure_is_a_row_and_goes_back_to_the_model(events, call, error):
    def jam():
        raise TypeError("jammed")

    assert agent_with([scan, jam], call).start("Go.").startswith(f"Error: {error}")
    [row] = calls_in(events)
    assert row.state == "error"
    assert row.error.startswith(error)
    assert (row.traceback is not None) == (row.name == "jam")


def test_a_sub_agent_nests_and_a_tracked_tool_is_one_row(events):
    @tracked
    def delegate():
        return Agent("helper", tools=[scan], model=ScriptedModel([("scan", {"shelf": "south"}), "Seen."])).start(
            "Look."
        )

    agent_with([delegate], ("delegate", {})).start("Go.")
    outer, inner = calls_in(events)
    assert (inner.parent, inner.agent, outer.result) == (outer.id, "helper", "Seen.")
    assert [reply.nested for reply in fold(Run(), events).replies] == [True, False]


def test_a_call_that_the_model_never_finishes_is_not_left_open(events):
    class Breaking(ScriptedModel):
        def reply(self, messages, stream):
            yield from super().reply(messages, stream)
            raise ConnectionError("cut off")

    with pytest.raises(ConnectionError):
        Agent(tools=[scan], model=Breaking([("scan", '{"she')])).start("Go.")
    assert [(call.state, call.error) for call in calls_in(events)] == [("error", "ConnectionError: cut off")]
    assert [request.error for request in requests_in(events)] == ["ConnectionError: cut off"]


def test_exit_in_a_tool_leaves_start_and_interrupts_the_other_calls(events):
    released = threading.Event()

    def leave():
        sys.exit(3)

    with pytest.raises(SystemExit, match="3"):
        agent_with([released.wait, leave], [("wait", {}), ("leave", {})]).start("Go.")
    released.set()
    assert [call.state for call in calls_in(events)] == ["interrupted", "error"]


def test_an_interrupt_thrown_into_the_thread_lands_and_a_blocked_tool_does_not_hold_the_exit():
    program = """
import ctypes, threading
from toolwatch import Agent, ScriptedModel

def block():
    main = ctypes.c_ulong(threading.main_thread().ident)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(main, ctypes.py_object(KeyboardInterrupt))
    threading.Event().wait()

try:
    Agent(tools=[block], model=ScriptedModel([("block", {})])).start("Go.")
except KeyboardInterrupt:
    print("interrupted")
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "interrupted\n"


def test_the_turns_are_limited():
    with pytest.raises(RuntimeError, match="clerk has no answer after 2 turns"):
        agent_with([scan], *[("scan", {"shelf": "north"})] * 2, max_turns=2).start("Go.")


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        (lambda: ScriptedModel([{"name": "scan"}]), "not {'name': 'scan'}"),
        (lambda: ScriptedModel([["Look.", 7]]), "not 7"),
        (lambda: ScriptedModel([("scan", {"shelf": {1}})]), "JSON data as the arguments of scan"),
        (lambda: Agent(model=ScriptedModel([("scan", {})])).start("Go."), "no reply number 2"),
        (lambda: Agent(tools=["scan"]), "not a str"),
        (lambda: Agent(tools=[lambda: 1, lambda: 2]), "Two tools are named <lambda>"),
        (lambda: Agent(model=7), "a model's name or a ScriptedModel"),
    ],
)
def test_a_mistake_is_named(mistake, said):
    with pytest.raises(UsageError, match=said):
        mistake()
