import json

import pytest

from tests.support.streams import (
    Follower,
    append,
    clock,
    json_lines,
    plan_of,
    read,
    requests,
    run_in,
    states,
    tokens,
    zstd,
)
from toolwatch import StreamEventType
from toolwatch.core.analysis.timing import time_split
from toolwatch.sources.formats.codex.rollout import CodexRolloutReader
from toolwatch.usage_error import UsageError


def codex(*lines, finish=True):
    return read(CodexRolloutReader(), lines, finish=finish)


def line(kind, at, **payload):
    return {"timestamp": clock(at), "type": kind, "payload": payload}


def event(kind, at, **fields):
    return line("event_msg", at, type=kind, **fields)


def calls(key, at, name="exec_command", **arguments):
    return line("response_item", at, type="function_call", call_id=key, name=name, arguments=json.dumps(arguments))


def answers(key, at, output):
    return line("response_item", at, type="function_call_output", call_id=key, output=output)


def message(role, text, at):
    return line("response_item", at, type="message", role=role, content=[{"type": "text", "text": text}])


def turn(key, prompt, at):
    return [
        event("task_started", at, turn_id=key),
        line("turn_context", at, model="gpt-x"),
        message("user", "<environment_context>zsh</environment_context>", at),
        message("user", prompt, at),
        event("user_message", at, message=prompt),
    ]


def says(text, at):
    return [event("agent_message", at, message=text), message("assistant", text, at)]


def count(at, total):
    usage = {"input_tokens": total, "cached_input_tokens": total // 2, "output_tokens": total // 10}
    return event("token_count", at, info={"total_token_usage": usage})


def exited(code, text=""):
    return f"Chunk ID: 1f\nWall time: 0.5 seconds\nProcess exited with code {code}\nOutput:\n{text}"


def running(text=""):
    return f"Chunk ID: 1f\nWall time: 1.0 seconds\nProcess running with session ID 7\nOutput:\n{text}"


def script(status, text=""):
    return [{"type": "input_text", "text": f"Script {status}\nWall time 0.2 seconds\nOutput:\n"}, {"text": text}]


SESSION = [
    line("session_meta", 0, id="parent", cwd="/work"),
    *turn("t1", "Build it", 0),
    event("token_count", 0.5, info=None),
    calls("a", 2, cmd="make"),
    answers("a", 5, exited(0, "cc a.c\nbuilt")),
    count(5, 100),
    count(5.5, 100),
    *says("It builds.", 6),
    count(6, 300),
    event("task_complete", 6),
]


def test_a_session_has_its_calls_requests_times_and_answer():
    run = run_in(json_lines(*SESSION))
    call = run.calls["a"]
    assert (call.arguments, call.duration, call.detail) == ({"cmd": "make"}, 3, "built")
    assert [(r.name, r.duration, tokens(r.request), r.request.text) for r in requests(run)] == [
        ("gpt-x", 2, (100, 50, 10), ""),
        ("gpt-x", 1, (200, 100, 20), "It builds."),
    ]
    assert (run.title, run.answer, run.cut_short, run.notices) == ('codex "Build it"', "It builds.", False, ())
    assert (time_split(run, None).model_s, time_split(run, None).tools_s) == (3, 3)


def test_a_fork_repeats_its_parents_lines_and_each_text_comes_twice():
    copies = [one | {"timestamp": clock(20)} for one in SESSION]
    fork = [
        line("session_meta", 20, id="fork"),
        *copies,
        *turn("t2", "Build it", 30),
        *says("Same.", 31),
        count(31, 700),
    ]
    run, reader = codex(*SESSION, *fork), CodexRolloutReader()
    assert (states(run), run.requests, tokens(run.usage)) == ({"a": "done"}, 3, (700, 350, 70))
    events = [event for one in SESSION + fork for event in reader.read(one)]
    kinds = (StreamEventType.USER_MESSAGE, StreamEventType.DELTA_TEXT)
    assert [e.content for e in events if e.type in kinds] == ["Build it", "It builds.", "Build it", "Same."]
    assert (states(codex(*fork)), tokens(codex(*fork).usage)) == ({}, (400, 200, 40))


@pytest.mark.parametrize("told_by", ["ordinal", "turn id"])
def test_a_sub_agent_that_starts_at_once_has_only_its_own_work(told_by):
    parent = [
        line("session_meta", 0, id="parent"),
        *turn("019e5615-1000-7000", "Plan", 0),
        calls("a", 0),
        count(0, 300),
    ]
    own = [*turn("019e5615-3000-7000", "Look", 0), *says("Seen.", 0.5), count(0.5, 400)]
    if told_by == "ordinal":
        lines = [line("session_meta", 0, id="child", subagent_history_start_ordinal=len(parent)), *parent[1:], *own]
        lines = [one | {"ordinal": number} for number, one in enumerate(lines)]
    else:
        lines = [line("session_meta", 0, id="019e5615-2000-7000"), *parent, *own]
    run = codex(*lines)
    assert (run.title, states(run), tokens(run.usage)) == ('codex "Look"', {}, (100, 50, 10))


def recorded(at, key, given):
    usage = {"input_tokens": given, "cached_input_tokens": given // 2, "output_tokens": given // 10}
    return line("token_usage_record", at, response_id=key, usage=usage)


@pytest.mark.parametrize("step", [1, -1])
def test_usage_counts_once_whether_it_is_recorded_counted_or_both(step):
    compaction = [recorded(2, "r2", 5000), recorded(2, "r2", 5000), count(2, 100)]
    first, last = [recorded(1, "r1", 100), count(1, 100)], [recorded(3, "r3", 100), count(3, 200)]
    run = codex(*turn("t", "Go", 0), *first[::step], *compaction, *last[::step])
    assert (run.requests, tokens(run.usage), requests(run)[1].request.response_id) == (3, (5200, 2600, 520), "r2")


def test_a_command_that_fails_in_a_script_fails_it_or_gets_a_row_if_the_script_is_over():
    def fails(key, at):
        return event("item_completed", at, item={"type": "CommandExecution", "id": key, "exit_code": 2})

    run = codex(calls("a", 1, "exec"), fails("exec-1", 2), answers("a", 3, script("completed")), fails("exec-2", 4))
    assert (states(run), run.calls["a"].error) == ({"a": "error", "exec-2": "error"}, "exit status 2")


def test_a_rollout_of_2025_has_bare_items():
    output = json.dumps({"output": "no", "metadata": {"exit_code": 2}})
    items = [message("user", "Go", 0), calls("a", 0, "shell"), answers("a", 0, output), message("assistant", "No.", 0)]
    lines = [record for item in items for record in ({"record_type": "state"}, item["payload"])]
    run = run_in(json_lines({"id": "s", "timestamp": clock(0), "instructions": None}, *lines))
    assert (run.title, states(run), run.answer, run.notices) == ('codex "Go"', {"a": "error"}, "No.", ())


def test_a_compressed_rollout_is_read_and_a_damaged_one_refused(tmp_path):
    path, packed = tmp_path / "rollout.jsonl.zst", zstd.compress(json_lines(*SESSION))
    path.write_bytes(packed)
    assert run_in(path).answer == "It builds."
    path.write_bytes(packed[:-9])
    with pytest.raises(UsageError, match="cannot unpack"):
        run_in(path)


@pytest.mark.parametrize(
    ("name", "output", "state", "error"),
    [
        ("shell", json.dumps({"output": "ok", "metadata": {"exit_code": 0}}), "done", None),
        ("shell", json.dumps({"output": "no", "metadata": {"exit_code": 2}}), "error", "exit status 2: no"),
        ("shell", "failed in sandbox: denied", "error", "failed in sandbox: denied"),
        ("apply_patch", "patch rejected by user", "error", "patch rejected by user"),
        ("apply_patch", "Success. Updated a.py", "done", None),
        ("shell_command", "Exit code: 1\nWall time: 0 seconds\nOutput:\n", "error", "exit status 1"),
        ("exec_command", exited(3), "error", "exit status 3"),
        ("exec_command", exited(0, "Error: a line of a log\nProcess exited with code 1"), "done", None),
        ("exec_command", "exec_command failed: Rejected", "error", "exec_command failed: Rejected"),
        ("exec_command", "Wall time: 3 seconds\naborted by user", "interrupted", None),
        ("exec", script("failed", "Script error:\nnot allowed"), "error", "not allowed"),
        ("exec", script("completed", "hi"), "done", None),
        ("lookup", "Process notes for the plant", "done", None),
    ],
)
def test_failure_is_read_from_the_output(name, output, state, error):
    call = codex(calls("a", 1, name), answers("a", 2, output)).calls["a"]
    assert (call.state, call.error) == (state, error)


@pytest.mark.parametrize("step", [1, -1], ids=["before the output", "after it"])
@pytest.mark.parametrize(
    "end",
    [
        event("exec_command_end", 2, call_id="a", exit_code=1),
        event("patch_apply_end", 2, call_id="a", success=False),
        event("mcp_tool_call_end", 2, call_id="a", result={"Ok": {"isError": True, "content": []}}),
        event("item_completed", 2, item={"type": "CommandExecution", "id": "a", "status": "failed"}),
    ],
)
def test_an_end_event_fails_its_call(end, step):
    assert states(codex(calls("a", 1), *[end, answers("a", 2, "some text")][::step])) == {"a": "error"}


@pytest.mark.parametrize("event_first", [False, True])
def test_a_slow_command_runs_until_a_poll_or_an_event_gives_its_code(event_first):
    slow = [calls("a", 1), answers("a", 2, running("one")), event("task_complete", 2)]
    slow += [calls("p", 3, "write_stdin", session_id=7), answers("p", 4, running("two"))]
    assert states(codex(*slow, finish=False)) == {"a": "running", "p": "done"}
    end = [event("exec_command_end", 6, call_id="a", exit_code=1)] if event_first else []
    run = codex(*slow, calls("q", 5, "write_stdin", session_id=7), *end, answers("q", 6, exited(1)))
    assert states(run) == {"a": "error", "p": "done", "q": "done"}
    assert (run.calls["a"].duration, run.calls["a"].output.plain_lines()) == (5, ["one", "two"])


def test_a_call_and_output_with_one_time_have_no_duration():
    output = json.dumps({"output": "ok", "metadata": {"exit_code": 0}})
    run = codex(*turn("t", "Go", 0), count(2, 100), calls("a", 9, "shell"), answers("a", 9, output), count(12, 300))
    assert (run.calls["a"].duration, [request.duration for request in requests(run)]) == (None, [2, 3])


def test_a_plan():
    steps = [{"step": "read", "status": "completed"}, {"step": "mend", "status": "in_progress"}]
    run = codex(calls("a", 1, "update_plan", plan=steps), answers("a", 2, "Plan updated"), finish=False)
    assert (states(run), plan_of(run)) == ({"a": "done"}, [("read", "done"), ("mend", "running")])


def test_only_an_error_that_ends_the_last_turn_fails_the_run():
    failing = [*turn("t1", "Go", 0), event("error", 1, message="no quota"), event("task_complete", 1)]
    assert codex(*failing).error == "no quota"
    assert codex(*failing, *turn("t2", "Again", 2), *says("Done.", 3)).error is None


def test_a_call_that_awaits_approval_runs_while_followed_and_is_interrupted_if_the_turn_ends(tmp_path):
    path = append(tmp_path / "rollout.jsonl", *SESSION, *turn("t2", "Deploy", 10), calls("b", 11))
    assert (states(run_in(path))["b"], run_in(path).cut_short) == ("interrupted", True)
    follower = Follower(path)
    assert states(follower.catch_up())["b"] == "running"
    append(path, event("turn_aborted", 15))
    assert (states(follower.catch_up())["b"], follower.run.over) == ("interrupted", False)


def test_each_text_of_a_reply_shows_once():
    thoughts = [line("response_item", 1, type="reasoning", summary=[{"text": text}]) for text in ("First.", "Then.")]
    run = codex(*turn("t", "Go", 0), *thoughts, *says("Done.", 2), count(2, 100))
    assert [reply.text for reply in run.replies] == ["Go", "First.", "Then.", "Done."]


def test_totals_say_what_they_leave_out():
    start = [line("turn_context", 0, model="gpt-5"), calls("a", 1, "spawn_agent"), answers("a", 2, "ok"), count(2, 100)]
    run = codex(*start, calls("b", 3), event("turn_aborted", 4))
    assert requests(run)[0].request.unpriced == "subagents"
    assert "A turn was cut off before all its tokens were counted." in run.notices


def test_a_gap_in_the_running_total_is_not_counted_twice():
    info = {"total_token_usage": {"output_tokens": 10}, "last_token_usage": {"input_tokens": 100, "output_tokens": 10}}
    assert codex(event("token_count", 1, info=info), count(2, 300)).usage.input_tokens == 300
