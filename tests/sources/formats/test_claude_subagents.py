import json
import resource

import pytest

from tests.support.streams import Follower, append, run_in, states, tools
from tests.support.transcripts import notification, progress, queued, returns, says, user, uses
from toolwatch.sources.formats.opening import open_stream


@pytest.fixture
def main(tmp_path):
    return append(tmp_path / "s.jsonl", user("Go", 0))


def side(main, agent, *lines):
    return append(main.parent / "s" / "subagents" / f"agent-{agent}.jsonl", *lines)


def starts(key, prompt, at=1):
    return uses(key, at, "Agent", {"prompt": prompt, "subagent_type": "Scout"}, id="first")


def work(agent, prompt):
    call = f"{agent} reads"
    mine = {"agent": agent}
    return [user(prompt, 2, **mine), uses(call, 3, **mine), returns(call, 4, **mine), says("Seen.", 5, **mine)]


def tree(run):
    return {call.id: (call.parent, call.agent, call.state) for call in tools(run)}


TREE = {
    "a": (None, "main", "done"),
    "b": (None, "main", "done"),
    "x reads": ("b", "Scout", "done"),
    "y reads": ("a", "Scout", "done"),
}
RESULTS = [returns("a", 6, details={"agentId": "y"}), returns("b", 6, details={"agentId": "x"}), says("Done.", 7)]


@pytest.mark.parametrize("prompts", [("north", "south"), ("the same", "the same")])
def test_each_file_nests_under_its_own_call(main, prompts):
    append(main, starts("a", prompts[0]), starts("b", prompts[1]), *RESULTS)
    side(main, "x", *work("x", prompts[1]))
    side(main, "y", *work("y", prompts[0]))
    run = run_in(main)
    assert (tree(run), run.answer, run.notices) == (TREE, "Done.", ())
    assert (run.requests, run.usage.input_tokens) == (6, 60)


@pytest.mark.parametrize("with_files", [True, False])
def test_copies_in_progress_lines_are_merged_by_call_id(main, with_files):
    copies = []
    for agent, call in (("x", "b"), ("y", "a")):
        lines = work(agent, call)
        if with_files:
            side(main, agent, *lines)
        inner = [{"type": one["type"], "message": one["message"], "timestamp": one["timestamp"]} for one in lines]
        copies += [progress(call, 5.5, type="agent_progress", agentId=agent, message=one) for one in inner]
    run = run_in(append(main, starts("a", "a"), starts("b", "b"), *copies, *RESULTS))
    assert (tree(run), run.requests, run.usage.input_tokens) == (TREE, 6, 60)


def test_old_versions_keep_a_sub_agent_in_the_main_file(main):
    chain, before = [], None
    for one in work("x", "south"):
        del one["agentId"]
        chain.append(one | {"parentUuid": before})
        before = one["uuid"]
    run = run_in(append(main, starts("a", "north"), starts("b", "south"), *chain))
    assert (tree(run)["x reads"], run.answer) == (TREE["x reads"], None)


def test_a_followed_sub_agent_shows_while_it_works(main):
    follower = Follower(append(main, starts("a", "the same"), starts("b", "the same")))
    follower.catch_up()
    lines = work("x", "the same")
    file = side(main, "x", *lines[:2])
    file.with_suffix(".meta.json").write_text(json.dumps({"toolUseId": "b"}))
    assert tree(follower.catch_up())["x reads"] == ("b", "Scout", "running")
    side(main, "x", *lines[2:])
    append(main, returns("b", 6, failed=True))
    assert states(follower.catch_up()) == {"a": "running", "b": "error", "x reads": "done"}


def test_a_killed_agents_calls_are_interrupted_with_it(main):
    append(main, starts("a", "north"), returns("a", 1.5, details={"status": "async_launched", "agentId": "x"}))
    side(main, "x", *work("x", "north")[:2])
    run = Follower(append(main, queued(notification("killed", task="x"), 9))).catch_up()
    assert (states(run), run.running) == ({"a": "interrupted", "x reads": "interrupted"}, {})


def test_an_agent_that_no_call_started_counts_but_gives_no_answer(main):
    append(main, starts("a", "north"), returns("a", 6), says("Done.", 7))
    side(main, "acompact-1", user("Sum up", 2), says("A summary.", 3))
    run = run_in(main)
    assert (run.answer, run.requests, [call.parent for call in run.calls.values()]) == ("Done.", 3, [None] * 4)


def test_a_sub_agents_file_opens_by_itself(main):
    run = run_in(side(main, "x", *work("x", "north")))
    assert (tree(run), run.answer, run.cut_short) == ({"x reads": (None, "main", "done")}, "Seen.", False)


def test_a_broken_line_is_blamed_on_its_own_file(main):
    side(main, "x").write_text("half a li")
    assert "agent-x.jsonl: skipped 1 line with no whole JSON object (first at line 1)." in run_in(main).notices


def test_more_sub_agents_than_open_files_and_seeking_among_them(main):
    for number in range(300):
        append(main, starts(f"call {number}", f"task {number}"))
        side(main, number, *work(str(number), f"task {number}"))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        stream = open_stream(str(main))
        places = [stream.place() if at % 1000 == 0 else None for at, _ in enumerate(stream)]
        whole = list(open_stream(str(main)))
        for at in range(0, len(whole), 1000):
            stream.go_to(places[at])
            assert list(stream) == whole[at + 1 :]
        assert run_in(main).done == 300
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_workflows_agents_nest_under_its_call_and_keep_their_own_times(main):
    launch = {"status": "async_launched", "taskId": "t", "runId": "wf_1"}
    append(main, starts("a", "other"), uses("w", 1, "Workflow"), returns("w", 2.5, details=launch))
    append(main, queued(notification("completed"), 6))
    for agent in "xy":
        append(main.parent / f"s/subagents/workflows/wf_1/agent-{agent}.jsonl", *work(agent, "look"))
    run = run_in(main)
    assert [tree(run)[key][::2] for key in ("w", "x reads", "y reads")] == [(None, "done"), *[("w", "done")] * 2]
    assert [call.duration for call in run.calls.values() if call.request and call.parent == "w"] == [1] * 4


def test_files_beside_the_transcript_are_read_if_they_are_of_its_session(main):
    append(main, starts("a", "north"), returns("a", 6, details={"agentId": "y"}))
    append(main.with_name("agent-y.jsonl"), *work("y", "north"))
    append(main.with_name("agent-x.jsonl"), *(one | {"sessionId": "other"} for one in work("x", "north")))
    assert tree(run_in(main)) == {key: TREE[key] for key in ("a", "y reads")}
