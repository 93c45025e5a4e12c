import pytest

from tests.support.streams import plan_of, read, requests, states, tokens, tools
from toolwatch.sources.formats.claude.stream_json import ClaudeStreamReader

NOON = "2026-03-01T12:00:00Z"
NOON_MS = 1_772_366_400_000


def claude(*records, finish=True):
    return read(ClaudeStreamReader(), records, finish=finish)


def message(role, block, parent=None, **fields):
    return {"type": role, "message": {"id": "m1", "content": [block]}, "parent_tool_use_id": parent, **fields}


def says(text, **fields):
    return message("assistant", {"type": "text", "text": text}, **fields)


def uses(key, name="Read", arguments=None, **fields):
    return message("assistant", {"type": "tool_use", "id": key, "name": name, "input": arguments or {}}, **fields)


def returns(key, content="ok", failed=False, **fields):
    block = {"type": "tool_result", "tool_use_id": key, "content": content, "is_error": failed}
    return message("user", block, **fields)


def system(subtype, **fields):
    return {"type": "system", "subtype": subtype, **fields}


def result(text="", subtype="success", session="s1", **fields):
    return {"type": "result", "subtype": subtype, "is_error": False, "result": text, "session_id": session, **fields}


def piece(kind, **fields):
    return {"type": "stream_event", "event": {"type": kind, **fields}, "parent_tool_use_id": None}


def test_a_sub_agents_calls_and_text_are_nested():
    run = claude(
        uses("a", "Agent", {"subagent_type": "Scout"}),
        system("task_started", task_id="t", tool_use_id="a"),
        message("user", {"type": "text", "text": "the sub-agent's prompt"}, parent="a"),
        system("task_progress", task_id="t", tool_use_id="a", description="Listing"),
        uses("b", "Bash", {"command": "ls"}, parent="a"),
        returns("b", "x\ny", parent="a"),
        says("Two files.", parent="a"),
        system("task_notification", task_id="t", tool_use_id="a", status="completed", summary="List"),
        returns("a", [{"type": "text", "text": "two"}]),
    )
    assert [(c.id, c.state, c.parent, c.agent, c.result, c.output.plain_lines()) for c in tools(run)] == [
        ("a", "done", None, "main", "two", ["Listing"]),
        ("b", "done", "a", "Scout", "x\ny", ["x", "y"]),
    ]
    assert ([reply.text for reply in run.replies], run.answer) == (["Two files."], None)


def test_failed_interrupted_and_unanswered_calls():
    run = claude(
        *map(uses, "abc"),
        returns("a", "<tool_use_error>No such file</tool_use_error>", failed=True, tool_use_result="Error"),
        returns("b", tool_use_result={"interrupted": True}),
        *[returns("never started")] * 2,
    )
    assert states(run) == {"a": "error", "b": "interrupted", "c": "interrupted", "never started": "done"}
    assert (run.calls["a"].error, run.notices) == ("No such file", ("The stream ends in the middle of a turn.",))


def test_a_call_has_times_only_if_its_start_has_one():
    end = returns("a", timestamp="2026-03-01T12:00:02.500Z")
    assert claude(uses("a", timestamp=NOON), end).calls["a"].duration == 2.5
    run = claude(uses("a"), end)
    assert (run.calls["a"].duration, run.started) == (None, None)


@pytest.mark.parametrize(
    ("records", "replies"),
    [
        ([says("Looking."), says("Done."), result("Done.")], ["Looking.", "Done."]),
        ([result("Done.")], ["Done."]),
        ([says("Here."), result(structured_output={"n": 1})], ["Here.", '{"n": 1}']),
    ],
)
def test_the_answer_is_said_once(records, replies):
    run = claude(*records)
    assert ([reply.text.strip() for reply in run.replies], run.answer, run.notices) == (replies, replies[-1], ())


def test_partial_messages_show_early_and_are_not_repeated():
    pieces = [
        piece("message_start", message={"id": "m1"}),
        piece("content_block_delta", delta={"type": "thinking_delta", "thinking": "Hm."}),
        piece("content_block_delta", delta={"type": "text_delta", "text": "Rea"}),
        piece("content_block_delta", delta={"type": "text_delta", "text": "ding."}),
        says("Reading."),
        piece("content_block_start", content_block={"type": "tool_use", "id": "a", "name": "Read", "input": {}}),
        piece("content_block_delta", delta={"type": "input_json_delta", "partial_json": '{"pa'}),
    ]
    assert claude(*pieces[:3], finish=False).answer == "Rea"
    assert claude(*pieces, finish=False).render() == "⏳ Read"
    run = claude(*pieces, uses("a", arguments={"path": "x"}), returns("a"))
    assert [(reply.text, reply.reasoning) for reply in run.replies] == [("Hm.", True), ("Reading.", False)]
    assert [(call.id, call.arguments) for call in tools(run)] == [("a", {"path": "x"})]
    assert [reply.text for reply in claude(*pieces[3:]).replies] == ["Reading."]


@pytest.mark.parametrize(
    ("end", "state"),
    [
        (system("task_notification", task_id="t", status="completed", summary="found"), "done"),
        (system("task_notification", tool_use_id="a", status="failed", summary="lost"), "error"),
        (system("task_notification", task_id="t", status="stopped"), "interrupted"),
        (system("task_updated", task_id="t", patch={"status": "killed"}), "interrupted"),
    ],
)
def test_a_background_call_ends_with_its_task_not_its_turn(end, state):
    init = system("init", session_id="s1")
    start = [init, uses("a", "Agent", timestamp=NOON), system("task_started", task_id="t", tool_use_id="a")]
    launched = returns("a", "launched", tool_use_result={"status": "async_launched"})
    meanwhile = [*start, launched, result(), init, uses("b", parent="a"), returns("b", parent="a")]
    assert states(claude(*meanwhile, finish=False)) == {"a": "running", "b": "done"}
    timed = system("task_updated", task_id="t", patch={"end_time": NOON_MS + 9_000})
    call = claude(*meanwhile, timed, end, finish=False).calls["a"]
    assert (call.state, call.duration) == (state, 9)
    assert claude(*start, end, launched, finish=False).calls["a"].state == state


def test_a_background_command_that_no_task_reports_on_is_done_once_launched():
    assert states(claude(uses("a", "Bash", {"run_in_background": True}), returns("a"))) == {"a": "done"}


def test_todo_write_is_a_call_and_the_plan():
    steps = {"read": "completed", "mend": "in_progress", "test": "pending"}
    todos = [{"content": task, "status": status} for task, status in steps.items()]
    run = claude(uses("a", "TodoWrite", {"todos": todos}), returns("a"), finish=False)
    assert (states(run), plan_of(run)) == ({"a": "done"}, [("read", "done"), ("mend", "running")])


def test_the_task_tools_are_a_plan_too():
    run = claude(
        uses("a", "TaskCreate", {"subject": "mend"}),
        returns("a", tool_use_result={"task": {"id": "1", "subject": "mend"}}),
        uses("b", "TaskUpdate", {"taskId": "1", "status": "in_progress"}),
        returns("b", tool_use_result={"success": True}),
        uses("c", "TaskUpdate", {"taskId": "1", "status": "completed"}),
        returns("c", tool_use_result={"success": False}),
        finish=False,
    )
    assert plan_of(run) == [("mend", "running")]


@pytest.mark.parametrize(
    ("records", "error"),
    [
        ([result(subtype="error_max_turns")], "error_max_turns"),
        ([result(subtype="error_during_execution", errors=["disk full"])], "error_during_execution: disk full"),
        ([says("No credit", error="billing_error"), result("No credit", is_error=True)], "No credit"),
        ([system("api_retry", error="overloaded"), result()], None),
    ],
)
def test_run_failures(records, error):
    run = claude(*records)
    assert (run.error, run.answer, run.total) == (error, None, 0)


def test_runs_in_one_file_keep_their_calls_apart():
    cut = [system("init", session_id="s1"), uses("a")]
    whole = [system("init", session_id="s2"), uses("a"), uses("b", parent="a"), returns("b"), returns("a"), result()]
    run = claude(*cut, *whole, *whole)
    assert states(run) == {"a": "interrupted", "a#2": "done", "b": "done", "a#3": "done", "b#2": "done"}
    assert run.calls["b#2"].parent == "a#3"


def test_totals_are_restated_within_a_session_and_added_across_sessions():
    def spent(session, n):
        model = {"inputTokens": n, "cacheReadInputTokens": 10 * n, "outputTokens": 2 * n}
        totals = {"total_cost_usd": n / 10, "modelUsage": {"big": model, "small": model}}
        return result(session=session, duration_ms=1500, usage={"output_tokens": 999}, **totals)

    run = claude(spent("s1", 1), spent("s1", 0), spent("s1", 3), spent("s2", 4))
    assert (tokens(run.usage), run.usage.cost_usd, run.usage.duration_s) == ((154, 140, 28), 0.7, 6)


def test_without_totals_by_model_the_turns_are_added():
    turn = result(usage={"input_tokens": 5, "cache_creation_input_tokens": 20, "output_tokens": 7})
    assert tokens(claude(turn, turn).usage) == (50, None, 14)


def test_a_requests_output_tokens_are_unknown_until_the_model_has_stopped():
    early = {"id": "m1", "model": "big", "stop_reason": None, "usage": {"input_tokens": 9, "output_tokens": 1}}
    whole = says("Hi.")
    whole["message"] |= early
    (request,) = requests(claude(whole, result("Hi.")))
    assert (request.name, request.state, tokens(request.request)) == ("big", "done", (9, None, None))
    pieces = [piece("message_start", message=early), whole, piece("message_delta", usage={"output_tokens": 40})]
    assert tokens(claude(*pieces, piece("message_stop"), finish=False).usage) == (9, None, 40)


@pytest.mark.parametrize(("task_type", "state"), [("mcp_task", "error"), ("local_bash", "done")])
def test_a_task_that_is_never_in_the_foreground_outlives_its_result(task_type, state):
    started = system("task_started", task_id="t", tool_use_id="a", task_type=task_type)
    run = claude(uses("a"), started, returns("a"), system("task_notification", task_id="t", status="failed"))
    assert states(run) == {"a": state}


def test_irrelevant_records_are_known_and_others_are_not():
    reader = ClaudeStreamReader()
    assert reader.read({"type": "rate_limit_event"}) == reader.read(system("hook_started")) == []
    assert reader.read({"type": "hologram"}) is None
    assert all(map(reader.recognises, [system("init"), says("hi"), returns("a"), result(), piece("ping")]))
    assert not any(map(reader.recognises, [{"type": "tool_progress"}, {"type": "user", "message": "hi"}, {"type": []}]))
