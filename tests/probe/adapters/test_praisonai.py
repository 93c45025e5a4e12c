"""The real PraisonAI against a scripted server, in each of the ways that it runs a call."""

import asyncio
import shlex
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

pytest.importorskip("praisonaiagents.tools.todo_tools", reason="test_praisonai_basics.py covers older versions")

from praisonaiagents import Agent, AgentTeam, ExecutionConfig, Task
from praisonaiagents.approval import AutoApproveBackend, get_approval_registry
from praisonaiagents.config.feature_configs import ToolConfig
from praisonaiagents.hooks import HookEvent, HookRegistry, HookResult
from praisonaiagents.streaming.events import emit_tool_progress as their_progress
from praisonaiagents.tools.base import ToolResult
from praisonaiagents.tools.shell_tools import execute_command
from praisonaiagents.tools.todo_tools import TodoTools

from tests.probe.adapters.watching import watching
from toolwatch import emit_tool_progress, tool_call, tracked

WAYS = {
    "sync": lambda agent, prompt: agent.chat(prompt),
    "streamed": lambda agent, prompt: "".join(agent.start(prompt, stream=True)),
    "async": lambda agent, prompt: asyncio.run(agent.achat(prompt)),
}


@pytest.fixture
def model(server, monkeypatch, tmp_path):
    """PraisonAI keeps files in the working folder and at home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return server


@pytest.fixture
def own_backend():
    """The script's own, which approves everything."""
    get_approval_registry().set_backend(backend := AutoApproveBackend())
    yield backend
    get_approval_registry().remove_backend()


@pytest.fixture(params=WAYS)
def ask(request, model):
    return WAYS[request.param]


def agent_with(*tools, name="clerk", retries=0, **options):
    execution = ExecutionConfig(max_retry_limit=retries, retry_initial_delay=0.001)
    return Agent(
        name=name, instructions="Help.", model="gpt-4o-mini", tools=list(tools), execution=execution, **options
    )


@pytest.fixture
def one_call(ask, model):
    """Have the model call a tool, and give the one row that this makes."""

    def run(tool, arguments=None, name=None, **options):
        model.script = [[(name or tool.__name__, arguments or {})], "Over."]
        with watching() as run.watched:
            try:
                ask(agent_with(tool, **options), "Go.")
            except Exception as error:
                assert type(error).__name__ == "ToolExecutionError"
        [call] = run.watched.calls
        return call

    return run


def scan(shelf: str):
    their_progress(f"theirs {shelf}", progress=0.25)
    emit_tool_progress(f"ours {shelf}", progress=0.5)
    return f"no error on {shelf}"


def test_a_success_is_one_row_with_progress_from_both_channels(one_call):
    call = one_call(scan, {"shelf": "north"})
    assert (call.state, call.agent, call.arguments) == ("done", "clerk", {"shelf": "north"})
    assert call.result == "no error on north"
    assert one_call.watched.lines == ["theirs north", "ours north"]
    assert one_call.watched.fractions == [0.25, 0.5]
    assert one_call.watched.run.answer == "Over."


def test_progress_arrives_from_the_thread_of_a_tool_with_a_timeout(one_call):
    call = one_call(scan, {"shelf": "north"}, tool_config=ToolConfig(timeout=60))
    assert (call.state, call.fraction, one_call.watched.lines) == ("done", 0.5, ["theirs north", "ours north"])


def test_a_silent_async_tool_has_a_row(one_call):
    async def rest():
        return "rested"

    assert one_call(rest).result == "rested"


def test_a_tool_that_raises_fails_with_its_message(one_call):
    def jam():
        raise ValueError("drawer is jammed")

    call = one_call(jam)
    assert call.state == "error"
    assert call.error.endswith("drawer is jammed")


def test_a_timeout_fails(one_call):
    released = threading.Event()

    async def hang():
        while not released.is_set():
            await asyncio.sleep(0.01)

    call = one_call(hang, tool_config=ToolConfig(timeout=0.05))
    released.set()
    assert (call.state, call.error) == ("error", "Tool timed out after 0.05s")


@pytest.mark.parametrize(("name", "said"), [("sweep_floor", "not found"), ("scan", "shelf")])
def test_an_unknown_tool_and_wrong_arguments_fail(one_call, name, said):
    call = one_call(scan, name=name)
    assert call.state == "error"
    assert said in call.error


@pytest.mark.parametrize(
    ("result", "error"),
    [
        ({"error": "no stock"}, "no stock"),
        ([{"error": "no key"}], "no key"),
        ({"success": False}, '{"success": false}'),
        (ToolResult(None, success=False, error="no stock"), "no stock"),
        ({"error": "no stock", "rows": list(range(20_000))}, "no stock"),
        ({"error": None, "errors": 3}, None),
        ("the error is in the log", None),
    ],
    ids=["dict", "list", "flag", "object", "long", "no error", "text"],
)
def test_a_returned_failure_is_told_by_its_structure(one_call, result, error):
    def look():
        return result

    call = one_call(look)
    assert (call.state, call.error) == ("error" if error else "done", error)


@pytest.mark.parametrize("filler", [0, 100_000])
def test_the_shell_tool_streams_its_lines_and_fails_with_its_status(one_call, own_backend, tmp_path, filler):
    (tmp_path / "job.py").write_text(f"import sys\nprint('out' + '.' * {filler})\nsys.exit('it broke')")
    call = one_call(execute_command, {"command": f"{shlex.quote(sys.executable)} job.py"}, approval=own_backend)
    assert (call.state, call.error) == ("error", "exit status 1: it broke")
    assert sorted(line.strip(".\n") for line in one_call.watched.lines) == ["it broke", "out"]


def test_a_call_blocked_by_a_hook_fails(one_call):
    hooks = HookRegistry()
    hooks.on(HookEvent.BEFORE_TOOL)(lambda event: HookResult.deny("not today"))
    call = one_call(scan, {"shelf": "north"}, hooks=hooks)
    assert (call.state, call.error) == ("error", "Execution of scan was blocked by security policy.")


@pytest.mark.parametrize("reason", ["it holds a card number", ""])
def test_a_result_blocked_by_a_hook_fails(one_call, reason):
    hooks = HookRegistry()
    hooks.on(HookEvent.AFTER_TOOL)(lambda event: HookResult.deny(reason))
    call = one_call(scan, {"shelf": "north"}, hooks=hooks)
    assert call.state == "error"
    assert reason in call.error


def test_arguments_that_are_not_json_fail(one_call):
    call = one_call(scan, '{"shelf": ')
    assert (call.name, call.state, call.agent) == ("scan", "error", "clerk")


def test_a_sub_agent_whose_model_fails_fails_its_call(ask, model):
    model.script = {"Look": [400], "Go.": [[("invoke_helper", {"task": "Look"})], "Over."]}
    with watching() as watched:
        ask(agent_with(agent_with(name="helper").as_tool(), name="boss"), "Go.")
    assert watched.rows == [("invoke_helper", "error")]


def test_a_tools_own_text_that_begins_with_error_is_no_failure(one_call):
    def read_log():
        return "Error: is the log's first word"

    assert one_call(read_log).state == "done"


def test_a_retry_stays_in_its_row(one_call):
    outcomes = [OSError("flaky"), None]

    def fetch():
        their_progress(progress=0.1)
        their_progress(progress=0.9)
        if error := outcomes.pop(0):
            raise error
        return "fetched"

    assert one_call(fetch, retries=1).state == "done"
    assert one_call.watched.fractions == [0.1, 0.9, 0.1, 0.9]


def test_a_tracked_tool_is_one_row_and_its_steps_get_their_own_progress(ask, model):
    @tracked
    def count():
        with tool_call("step"):
            their_progress(progress=0.3)
        their_progress(progress=0.6)

    model.script = [[("count", {})], "Over."]
    with watching() as watched:
        ask(agent_with(count), "Go.")
    assert [(call.name, call.state, call.fraction) for call in watched.calls] == [
        ("count", "done", 0.6),
        ("step", "done", 0.3),
    ]


@pytest.mark.parametrize("given_id", [None, "same"])
def test_parallel_calls_with_no_id_of_their_own_get_a_row_each(model, given_id):
    together = threading.Barrier(2)

    def weigh(share: float):
        together.wait()
        their_progress(progress=share)
        together.wait()

    agent = agent_with(weigh)
    with watching() as watched, ThreadPoolExecutor() as pool:
        list(pool.map(lambda share: agent.execute_tool("weigh", {"share": share}, given_id), [0.2, 0.7]))
    assert sorted((call.arguments["share"], call.fraction) for call in watched.calls) == [(0.2, 0.2), (0.7, 0.7)]
    assert len(watched.fractions) == 2


@pytest.mark.parametrize("how", ["handoff", "as_tool"])
def test_another_agents_calls_nest_under_the_call_that_started_it(ask, model, how):
    helper = agent_with(scan, name="helper")
    if how == "handoff":
        boss, call = agent_with(scan, name="boss", handoffs=[helper]), ("transfer_to_helper", {})
    else:
        boss, call = agent_with(scan, helper.as_tool(), name="boss"), ("invoke_helper", {"task": "[Handoff] look"})
    model.script = {"[Handoff": [[("scan", {"shelf": "south"})], "Looked."], "Go.": [[call], "Over."]}
    with watching() as watched:
        ask(boss, "Go.")
    outer, inner = watched.calls
    assert (outer.agent, outer.state, outer.fraction) == ("boss", "done", None)
    assert (inner.agent, inner.state, inner.parent, inner.fraction) == ("helper", "done", outer.id, 0.5)
    assert [(reply.text, reply.nested) for reply in watched.run.replies] == [("Looked.", True), ("Over.", False)]


def test_an_agent_started_in_a_tool_on_a_terminal_nests(model, monkeypatch):
    def delegate():
        return agent_with(scan, name="helper").start("Look.", stream=False)

    model.script = {"Look.": [[("scan", {"shelf": "south"})], "Looked."], "Go.": [[("delegate", {})], "Over."]}
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with watching() as watched:
        agent_with(delegate).chat("Go.")
    outer, inner = watched.calls
    assert inner.parent == outer.id


def test_each_agent_of_a_team_is_seen(model):
    model.script = [[("scan", {"shelf": "north"})], "Over."]
    agents = [agent_with(scan, name=name) for name in ("first", "second")]
    tasks = [Task(description="Scan.", expected_output="A word.", agent=agent) for agent in agents]
    with watching() as watched:
        AgentTeam(agents=agents, tasks=tasks).start()
    assert [(call.agent, call.state) for call in watched.calls] == [("first", "done"), ("second", "done")]


def test_a_plan_is_followed(ask, model, own_backend):
    todos = TodoTools()
    model.script = [[("todo_add", {"task": "Count"}), ("todo_update", {"todo_id": 1, "status": "completed"})], "Over."]
    with watching() as watched:
        ask(agent_with(todos.todo_add, todos.todo_update), "Go.")
    assert [(line.text, line.state) for line in watched.run.feed() if line.kind == "plan"] == [("Count", "done")]


def test_the_text_before_a_call_is_not_part_of_the_answer(ask, model):
    model.script = [["Let me look.", ("scan", {"shelf": "north"})], "All there."]
    with watching() as watched:
        ask(agent_with(scan), "Go.")
    assert watched.run.answer == "All there."


def test_a_stream_that_falls_back_says_its_answer_once(model):
    replies = iter([500, "Over."])
    model.reply_to = lambda messages: next(replies)
    with watching() as watched:
        assert list(agent_with().iter_stream("Go.")) == ["Over."]
    assert [reply.text for reply in watched.run.replies] == ["Over."]


def test_a_model_that_gives_up_leaves_no_answer_and_its_complaint(model, capsys, caplog):
    model.script = [400]
    with watching() as watched:
        assert agent_with().chat("Go.") is None
    assert watched.run.answer is None
    assert "scripted failure 400" in "".join(capsys.readouterr()) + caplog.text


def test_the_program_gets_and_hears_the_same_watched_and_unwatched(ask, model):
    model.script = [[("scan", {"shelf": "north"}, "one")], "Over."]

    def outcome():
        agent, received = agent_with(scan), []
        agent.stream_emitter.add_callback(lambda event: received.append((event.type, event.content, event.tool_call)))
        return ask(agent, "Go."), received, model.tool_results()

    unwatched = outcome()
    with watching() as watched:
        assert outcome() == unwatched
    assert watched.rows == [("scan", "done")]
    assert "execute_tool" not in vars(Agent)


def test_a_version_without_the_emitter_still_shows_calls(model, monkeypatch):
    agent = agent_with(scan)
    monkeypatch.delattr(Agent, "stream_emitter")
    with watching() as watched:
        assert agent.execute_tool("scan", {"shelf": "north"}) == "no error on north"
    assert watched.rows == [("scan", "done")]
