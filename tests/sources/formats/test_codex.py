import pytest

from tests.support.streams import plan_of, read, states, tokens
from toolwatch.sources.formats.codex.exec_json import CodexExecReader

TURN = {"type": "turn.started"}


def codex(*records, finish=True):
    return read(CodexExecReader(), records, finish=finish)


def thread(key="t1"):
    return {"type": "thread.started", "thread_id": key}


def item(stage, kind, key="item_0", **fields):
    return {"type": f"item.{stage}", "item": {"id": key, "type": kind, **fields}}


def command(stage, output="", code=None, status="in_progress"):
    return item(stage, "command_execution", command="make", aggregated_output=output, exit_code=code, status=status)


def completed(tokens_in=0, tokens_out=0):
    return {
        "type": "turn.completed",
        "usage": {"input_tokens": tokens_in, "cached_input_tokens": tokens_in // 2, "output_tokens": tokens_out},
    }


def test_a_run_has_its_calls_answer_and_tokens_and_no_times():
    run = codex(
        thread(),
        TURN,
        command("started"),
        command("completed", "cc a.c\nbuilt\n", 0, "completed"),
        item("updated", "agent_message", "item_1", text="It bui"),
        item("completed", "agent_message", "item_1", text="It builds."),
        item("completed", "reasoning", "item_2", text="Nothing is left."),
        completed(900, 40),
    )
    call = run.calls["item_0"]
    assert (call.arguments, call.duration, run.started) == ({"command": "make"}, None, None)
    assert run.render() == "✓ command_execution — built"
    assert (run.answer, run.error, run.notices) == ("It builds.", None, ())
    assert tokens(run.usage) == (900, 450, 40)


def test_growing_output_is_shown_once_in_whole_lines():
    growing = [command("started"), command("updated", "one\ntw"), command("updated", "one\ntwo\n")]
    assert codex(*growing[:2]).calls["item_0"].output.plain_lines() == ["one"]
    end = command("completed", "one\ntwo\nthree", 0, "completed")
    run = codex(*growing, end, end)
    assert [call.output.plain_lines() for call in run.calls.values()] == [["one", "two", "three"]]


@pytest.mark.parametrize(
    ("record", "state", "error"),
    [
        (command("completed", "no rule\n", 2, "failed"), "error", "exit status 2: no rule"),
        (command("completed", "", 1, "completed"), "error", "exit status 1"),
        (command("completed", "", -1, "declined"), "error", "declined"),
        (command("completed"), "interrupted", None),
        (item("completed", "file_change", changes=[{"path": "a", "kind": "add"}], status="failed"), "error", "failed"),
        (item("completed", "mcp_tool_call", tool="t", error={"message": "gone"}, status="failed"), "error", "gone"),
    ],
)
def test_what_did_not_succeed_is_never_done(record, state, error):
    call = codex(record).calls["item_0"]
    assert (call.state, call.error) == (state, error)


def test_an_exit_code_of_zero_in_quotes_is_no_failure():
    assert states(codex(command("completed", "", "0", "completed"))) == {"item_0": "done"}


def test_each_kind_of_call_has_a_name_arguments_and_a_result():
    answer = {"content": [{"type": "text", "text": "3 rows"}, {"type": "image", "data": "AAAA"}]}
    run = codex(
        item("started", "web_search", "a", query=""),
        item("completed", "web_search", "a", query="tides"),
        item("completed", "mcp_tool_call", "b", server="db", tool="ask", arguments={"token": "s3"}, result=answer),
        item("completed", "collab_tool_call", "c", tool="wait", agents_states={"t2": {"status": "running"}}),
    )
    assert [(call.name, call.state, call.arguments, call.result) for call in run.calls.values()] == [
        ("web_search", "done", {"query": "tides"}, None),
        ("db.ask", "done", {"token": "***"}, "3 rows\n[image]"),
        ("wait", "done", {}, "running"),
    ]


@pytest.mark.parametrize("kind", ["update", {"type": "update"}])
def test_edits_of_one_file_complete_without_starting_and_are_no_repeats(kind):
    changes = [{"path": "a.py", "kind": kind, "diff": "-x\n+y\n"}]
    run = codex(*(item("completed", "file_change", key, changes=changes, status="completed") for key in "abc"))
    call = run.calls["c"]
    assert (call.arguments, call.result, call.repeat) == ({"path": "a.py"}, "update a.py", 1)
    assert call.output.plain_lines() == ["-x", "+y"]


def test_the_plan_is_no_call_and_its_next_step_runs_until_the_turn_ends():
    steps = [{"text": text, "completed": text == "read"} for text in ("read", "mend", "test")]
    run = codex(item("updated", "todo_list", items=steps), finish=False)
    assert (plan_of(run), run.total) == ([("read", "done"), ("mend", "running")], 0)
    assert plan_of(codex(item("completed", "todo_list", items=steps))) == [("read", "done")]


def test_runs_in_one_file_keep_their_calls_apart():
    cut = [thread("t1"), TURN, command("started")]
    whole = [TURN, command("started"), command("completed", "", 0, "completed"), completed()]
    run = codex(*cut, thread("t2"), *whole, *whole)
    assert states(run) == {"item_0": "interrupted", "item_0#2": "done", "item_0#3": "done"}


def test_tokens_are_a_threads_running_total():
    run = codex(thread("t1"), completed(100, 10), thread("t2"), completed(500, 50), thread("t1"), completed(130, 15))
    assert tokens(run.usage) == (630, 315, 65)
    assert tokens(codex(completed(100, 10), completed(40, 20)).usage) == (140, 70, 30)


def test_only_an_error_that_ends_the_turn_or_the_stream_fails_the_run():
    retry, fatal = ({"type": "error", "message": text} for text in ("Reconnecting... 1/5", "no quota"))
    recovered = codex(TURN, retry, item("completed", "error", message="old setting"), completed())
    assert (recovered.error, recovered.notices) == (None, ("Codex: Reconnecting... 1/5", "Codex: old setting"))
    assert codex(TURN, retry).error is None
    assert codex(TURN, fatal).error == "no quota"
    failed = codex(TURN, fatal, {"type": "turn.failed", "error": {"message": "no quota"}})
    assert failed.render() == "✗ no quota"


def test_a_cut_stream_says_so():
    run = codex(TURN, command("started"))
    assert (states(run), run.notices) == ({"item_0": "interrupted"}, ("The stream ends in the middle of a turn.",))


def test_other_records_are_unknown():
    assert CodexExecReader.recognises(command("started"))
    assert not CodexExecReader.recognises({"type": "error", "error": "a recording's"})
    assert CodexExecReader().read({"type": "thread.renamed"}) is None
    assert CodexExecReader().read(item("started", "hologram")) is None
