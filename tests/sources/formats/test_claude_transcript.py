import pytest

from tests.support.streams import Follower, append, json_lines, plan_of, read, requests, run_in, states, tokens
from tests.support.transcripts import line, notification, progress, queued, reply, returns, says, thinks, user, uses
from toolwatch import StreamEventType
from toolwatch.sources.formats.claude.transcript import ClaudeTranscriptReader


def claude(*lines, finish=True):
    return read(ClaudeTranscriptReader(), lines, finish=finish)


def prompts(*lines):
    reader = ClaudeTranscriptReader()
    events = [event for one in lines for event in reader.read(one)]
    return [event.content for event in events if event.type is StreamEventType.USER_MESSAGE]


def test_a_session_has_its_calls_requests_times_and_answer():
    run = run_in(
        json_lines(
            {"type": "mode", "mode": "normal"},
            {"type": "a-later-kind-of-bookkeeping"},
            user("Count the boxes", 0),
            uses("a", 2, "Bash", {"command": "count"}),
            returns("a", 5, "12", {"stdout": "12", "stderr": "slow"}),
            says("12 boxes.", 6),
        )
    )
    call = run.calls["a"]
    assert (call.state, call.duration, call.result, call.output.plain_lines()) == ("done", 3, "12", ["12", "slow"])
    assert [(r.name, r.state, r.duration, r.request.text) for r in requests(run)] == [
        ("claude-big", "done", 2, ""),
        ("claude-big", "done", 1, "12 boxes."),
    ]
    assert (run.title, run.answer, run.cut_short, run.notices) == ('claude "Count the boxes"', "12 boxes.", False, ())


def test_usage_is_the_largest_on_a_replys_lines_even_with_results_between_them():
    def usage(output):
        cache = {"cache_read_input_tokens": 900, "cache_creation_input_tokens": 95}
        return {"id": "m", "usage": {"input_tokens": 5, **cache, "output_tokens": output}}

    lines = [thinks("Hm.", 1, **usage(1)), uses("a", 2, **usage(1)), returns("a", 3), uses("b", 4, **usage(80))]
    run = claude(user("Go", 0), *lines, returns("b", 5))
    (request,) = requests(run)
    assert tokens(run.usage) == tokens(request.request) == (1000, 900, 80)
    assert ([asked.id for asked in request.request.asked], run.total) == (["a", "b"], 2)


def test_history_that_is_written_twice_counts_once():
    history = [user("Build", 0), uses("a", 1), returns("a", 2, "no rule", failed=True), says("It failed.", 3)]
    rewritten = [one | {"uuid": f"again {one['uuid']}"} for one in history[1:]]
    run = claude(*history, *history, *rewritten)
    assert (states(run), run.requests, run.usage.input_tokens, run.cut_short) == ({"a": "error"}, 2, 20, False)
    assert prompts(*history, *history) == ["Build"]


@pytest.mark.parametrize(
    ("result", "state"),
    [
        (returns("a", 2, "The user doesn't want to proceed", "User rejected tool use", failed=True), "error"),
        (returns("a", 2, "Task not found", {"success": False}), "error"),
        (returns("a", 2, "could not read", {"contents": [], "error": "could not read"}), "error"),
        (returns("a", 2, "launched", {"status": "async_launched", "error": "SyntaxError"}), "error"),
        (returns("a", 2, "Error: no such table"), "error"),
        (returns("a", 2, "fine", {"error": None}), "done"),
        (returns("a", 2, "", {"interrupted": True}), "interrupted"),
        (returns("a", 2, "[Request interrupted by user for tool use]", failed=True), "interrupted"),
        (user([{"type": "text", "text": "[Request interrupted by user]"}], 2), "interrupted"),
        (user("The next day, after a crash", 2), "interrupted"),
        (returns("a", 2, "moved", {"detachedToolCall": True}), "running"),
    ],
)
def test_true_states(result, state):
    assert states(claude(uses("a", 1), result, finish=False)) == {"a": state}


def test_prompts_are_only_what_the_user_typed():
    assert prompts(
        user("<command-name>/clear</command-name>\n<command-args></command-args>", 0),
        user("<local-command-stdout></local-command-stdout>", 0),
        user([{"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}, {"type": "text", "text": "Fix"}], 1),
        user("A skill's instructions", 2, isMeta=True),
        line("system", 3, subtype="compact_boundary"),
        user("This session is being continued", 3, isCompactSummary=True),
        user(notification("completed"), 4),
        line("attachment", 5, attachment={"type": "queued_command", "prompt": "And test it"}),
        user("<command-name>/review</command-name>\n<command-args>12</command-args>", 6),
        says("Fine.", 7),
    ) == ["Fix", "And test it", "/review 12"]


@pytest.mark.parametrize(
    ("last", "cut_short"),
    [
        ([says("Done.", 2)], False),
        ([says("Done.", 2), user("<command-name>/exit</command-name>", 3)], False),
        ([], True),
        ([thinks("Hm.", 2)], True),
        ([says("Looking.", 2), uses("a", 3), returns("a", 4)], True),
    ],
)
def test_a_turn_is_over_if_its_last_message_is_text(last, cut_short):
    assert claude(user("Go", 1), *last).cut_short == cut_short


def test_claude_codes_own_messages_are_no_requests_and_its_last_api_error_fails_the_run():
    refused = says("API Error: 529", 1, model="<synthetic>", isApiErrorMessage=True)
    run = claude(user("Go", 0), refused, says("No response requested.", 2, model="<synthetic>"))
    assert (run.requests, run.error, run.answer) == (0, "API Error: 529", None)
    assert claude(user("Go", 0), refused, says("Done.", 2)).error is None


LAUNCHED = [uses("a", 1, "Bash"), returns("a", 1.5, "running", {"backgroundTaskId": "t"}), says("Started.", 2)]


@pytest.mark.parametrize(
    ("ending", "state"),
    [
        ([queued(notification("completed", call="a"), 9), user(notification("completed", call="a"), 50)], "done"),
        ([user(notification("failed"), 9)], "error"),
        (
            [line("attachment", 9, attachment={"type": "queued_command", "prompt": notification("killed")})],
            "interrupted",
        ),
        ([uses("b", 8, "TaskStop", {"task_id": "t"}), returns("b", 9)], "interrupted"),
        (
            [
                uses("b", 8, "TaskOutput", {"task_id": "t"}),
                returns("b", 9, details={"task": {"status": "completed", "exitCode": 2}}),
            ],
            "error",
        ),
    ],
)
def test_background_work_outlives_its_turn_and_ends_with_its_task(ending, state):
    meanwhile = [*LAUNCHED, user("Next", 3), queued(notification("completed", task="another"), 4)]
    assert states(claude(*meanwhile, finish=False)) == {"a": "running"}
    call = claude(*meanwhile, *ending, finish=False).calls["a"]
    assert (call.state, call.duration) == (state, 8)


def test_a_commands_live_output_is_shown_once():
    snapshots = [progress("a", 2 + at, type="bash_progress", output=text) for at, text in enumerate(["1\n2", "2\n3"])]
    assert claude(uses("a", 1, "Bash"), *snapshots, finish=False).calls["a"].output.plain_lines() == ["1", "2", "3"]
    run = claude(uses("a", 1, "Bash"), *snapshots, returns("a", 5, details={"stdout": "1\n2\n3\n4"}))
    assert run.calls["a"].output.plain_lines() == ["1", "2", "3", "4"]


def test_a_plan_step_is_named_by_its_subject():
    run = claude(
        uses("a", 1, "TaskCreate", {"subject": "water the plants"}),
        returns("a", 2, details={"task": {"id": "1"}}),
        uses("b", 3, "TaskUpdate", {"taskId": "1", "status": "completed"}),
        returns("b", 4, details={"success": True}),
    )
    assert plan_of(run) == [("water the plants", "done")]


def test_a_followed_session_shows_what_is_running_and_goes_on_after_a_turn(tmp_path):
    path = append(tmp_path / "s.jsonl", user("Go", 0), thinks("Hm.", 1, id="m"))
    follower = Follower(path)
    assert [request.state for request in requests(follower.catch_up())] == ["running"]
    append(path, uses("a", 2, id="m"))
    assert list(follower.catch_up().running) == ["a"]
    append(path, returns("a", 3), says("One moment.", 4, id="n"))
    assert (follower.catch_up().running, follower.ended, follower.run.over) == ({}, False, False)
    append(path, reply({"type": "text", "text": "Done."}, 5, id="n", usage={"output_tokens": 9}))
    follower.stream.stop_following()
    run = follower.catch_up()
    assert (follower.ended, run.cut_short, run.answer, run.requests) == (True, False, "Done.", 2)
    assert run.usage == run_in(path).usage
