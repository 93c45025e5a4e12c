"""Recording a run, and opening files."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest

from tests.support.streams import append
from tests.support.transcripts import returns, says, user, uses

VERSION_1 = Path(__file__).with_name("version_1.jsonl")


def test_a_version_1_recording_opens_whole(project):
    """Neither file may ever change: they stand for every recording that users have made."""
    summary, promised = project.summary(VERSION_1), json.loads(VERSION_1.with_suffix(".json").read_text())
    calls, promised_calls = summary.pop("calls"), promised.pop("calls")
    assert {key: summary[key] for key in promised} == promised
    assert [{key: call[key] for key in old} for call, old in zip(calls, promised_calls, strict=True)] == promised_calls


def test_only_a_run_whose_header_says_so_is_taken_as_masked(project):
    path = project.folder / "run.jsonl"
    project.piped("run", "--record", path, project.script("with tool_call('log_in', {'user': 'ann'}): pass"))
    header, events = path.read_text().replace('"user"', '"password"').split("\n", 1)
    assert json.loads(header)["masked"] is True

    def last_password(*parts):
        path.write_text("\n".join(parts))
        return project.summary(path)["calls"][-1]["arguments"]["password"]

    old_header, headless = header.replace(',"masked":true', ""), events.split("\n", 1)[1]
    assert last_password(header, events) == last_password(header, events, header, events) == "ann"
    assert last_password(old_header, events) == "***"
    for unmarked in (f"{old_header}\n{events}", events, headless):
        assert last_password(header, events, unmarked) == "***"


def test_a_recording_is_private_and_never_overwritten_without_force(project):
    script, path = project.script("open('ran', 'w')"), project.folder / "run.jsonl"
    path.write_text("precious")
    refused = project.piped("run", "--record", path, script)
    assert (refused.returncode, path.read_text(), (project.folder / "ran").exists()) == (2, "precious", False)
    assert b"--force" in refused.stderr
    project.piped("run", "--record", path, "--force", script, check=True)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert project.summary()["exit_code"] == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_one_warning(project):
    script = project.script("for n in range(3000):\n    with tool_call('step'): pass\nprint('whole')")
    watched = project.piped("run", "--record", "/dev/full", script)
    assert (watched.returncode, watched.stdout) == (0, b"whole\n")
    assert watched.stderr.count(b"No space left on device") == 1


def test_a_recording_opens_after_kill_9(project):
    script = project.script("with tool_call('first'): pass\nwith tool_call('second'): forever()")
    terminal = project.on_terminal("run", "--record", "run.jsonl", script)
    terminal.until(lambda: project.recorded("second"))
    terminal.process.kill()
    assert project.summary()["counts"] == {"done": 1, "error": 0, "interrupted": 1}


def test_follow_shows_a_file_as_it_grows_and_ends_with_its_run(project):
    lines = VERSION_1.read_bytes()
    cut = lines.index(b"tool_call_result") + 5
    with (project.folder / "run.jsonl").open("wb", buffering=0) as file:
        file.write(lines[:cut])
        terminal = project.on_terminal("view", "run.jsonl", "--follow", "--exit-when-done")
        terminal.shows("running")
        file.write(lines[cut:])
    assert terminal.exit_code() == 0
    assert "2 done · 1 failed · 1 interrupted" in terminal.scrollback
    assert "skipped" not in terminal.scrollback


@pytest.mark.parametrize("options", [[], ["--speed", "1000"]])
@pytest.mark.parametrize("source", [VERSION_1, "-"])
def test_viewing_as_json_gives_the_same_run(project, source, options):
    viewed = project.piped("view", source, "--ui", "json", *options, input=VERSION_1.read_bytes(), check=True)
    (project.folder / "run.jsonl").write_bytes(viewed.stdout)
    assert project.summary() == project.summary(VERSION_1)


def test_the_text_summary_lists_every_call(project):
    text = project.piped("summary", VERSION_1).stdout.decode()
    assert all(f"{name} " in text for name in project.calls(VERSION_1))
    assert all(figure in text for figure in ("wall time", "tool time", "peak concurrency", "slowest"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "command"),
        (["demo", "nope"], "quick"),
        (["demo", "--max-lines", "-1"], "whole number"),
        (["demo", "--ui", "web"], "plain"),
        (["demo", "--channel", "x"], "--config"),
        (["demo", "--config", "absent.yaml"], "absent.yaml"),
        (["demo", "--record", "absent/run.jsonl"], "No such file"),
        (["run"], "name a command"),
        (["run", "absent.py"], "absent.py"),
        (["run", "-m", "absent"], "no module"),
        (["view", "absent.jsonl"], "no such file"),
        (["view", "."], "directory"),
        (["view", "old.jsonl", "--speed", "0"], "above 0"),
        (["view", "old.jsonl", "--speed", "2", "--follow"], "--speed"),
        (["view", "old.jsonl", "--record", "old.jsonl", "--force"], "input"),
        (["summary", "old.jsonl", "--format", "codex"], "Codex"),
        (["summary", "notes.txt"], "Claude Code"),
        (["summary", "new.jsonl"], "version 2"),
        (["summary", "-"], "empty"),
    ],
)
def test_bad_usage_is_one_line_naming_the_cause(project, arguments, cause):
    shutil.copy(VERSION_1, project.folder / "old.jsonl")
    (project.folder / "new.jsonl").write_text('{"format": "toolwatch", "version": 2}\n')
    (project.folder / "notes.txt").write_text("milk\neggs\n")
    refused = project.piped(*arguments)
    (line,) = refused.stderr.decode().splitlines()
    assert (refused.returncode, refused.stdout) == (2, b"")
    assert cause in line


def test_a_file_that_ends_between_calls_is_not_called_finished(project):
    whole = project.piped("run", "--ui", "json", project.script("with tool_call('scan'): pass")).stdout
    (project.folder / "cut\x1b[2J.jsonl").write_bytes(
        b"".join(line for line in whole.splitlines(True) if b'"run_' not in line)
    )
    said = project.piped("summary", "cut\x1b[2J.jsonl").stdout.decode()
    assert said.startswith("✗ cut.jsonl: Stopped before the end · 1 done")


def test_following_a_file_that_is_overwritten_says_so(project):
    path = project.folder / "run.jsonl"
    path.write_text('{"type":"tool_call_start","tool_call":{"id":"1","name":"scan"}}\n')
    terminal = project.on_terminal("view", "--follow", "--ui", "plain", path.name)
    terminal.shows("scan")
    path.write_text("")
    assert terminal.exit_code() == 0
    assert "it has been overwritten" in terminal.text


def test_two_runs_appended_to_one_log_keep_every_call(project):
    script = project.script("with tool_call('scan'): pass")
    for _ in range(2):
        with (project.folder / "run.jsonl").open("ab") as log:
            project.piped("run", "--ui", "json", script, stdout=log, check=True)
    assert [(call["name"], call["state"]) for call in project.summary()["calls"]] == [("scan", "done")] * 2


def test_a_transcript_is_followed_past_a_turns_end_and_into_a_sub_agents_file(project):
    path = append(project.folder / "s.jsonl", user("Hello", 0), says("Hello.", 1))
    terminal = project.on_terminal("view", "--follow", "--ui", "plain", path.name)
    append(path, user("Count", 2), uses("a", 3, "Agent", {"prompt": "north"}))
    side = project.folder / "s" / "subagents" / "agent-x.jsonl"
    append(side, user("north", 4, agent="x"), uses("b", 5, "count_boxes", agent="x"))
    terminal.shows("⏳ count_boxes")
    append(side, returns("b", 6, "12 boxes", agent="x"))
    terminal.shows("12 boxes")
    assert terminal.process.poll() is None


def test_a_format_that_only_resembles_a_known_one_is_refused_from_a_pipe(project):
    lines = b'{"type": "system", "subtype": "init"}\n{"type": "tool_call", "subtype": "started"}\n'
    refused = project.piped("summary", "-", input=lines)
    assert (refused.returncode, refused.stdout) == (2, b"")
    assert b"resembles Claude Code" in refused.stderr


def test_diff_compares_files_of_different_formats(project):
    append(project.folder / "s.jsonl", uses("a", 0, "Read"), returns("a", 1))
    compared = json.loads(project.piped("diff", VERSION_1, "s.jsonl", "--json", check=True).stdout)
    assert compared["first_difference"]["b"] == {"name": "Read", "arguments": {}}
    assert b"The same steps" in project.piped("diff", VERSION_1, VERSION_1, check=True).stdout
