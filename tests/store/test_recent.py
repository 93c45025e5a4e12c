import json
import os
import time
from datetime import UTC, datetime

import pytest

from tests.support.streams import zstd
from toolwatch.store import agent_sessions, history
from toolwatch.store.recent import recent_runs
from toolwatch.views.reports.runs import run_lines, runs_json

DAY = 86_400


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def write(path, records, modified):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    os.utime(path, (modified, modified))
    return path


def claude(root, name, prompt, cwd="/shop", at=DAY, more=()):
    def line(role, content, seconds, **fields):
        message = {"role": role, "content": content}
        return {"type": role, "message": message, "cwd": cwd, "timestamp": stamp(seconds), **fields}

    records = [
        {"type": "mode"},
        line("user", "Set-up that the agent wrote", at, isMeta=True),
        line("user", "<command-name>/clear</command-name>", at),
        line("user", [{"type": "text", "text": prompt}], at),
        *more,
        line("assistant", [{"type": "text", "text": "Done."}], at + 30),
    ]
    return write(root / "claude/projects" / cwd.replace("/", "-") / f"{name}.jsonl", records, at + 30)


def codex(root, name, prompt, cwd="/shop", at=DAY):
    def said(text):
        message = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}
        return {"timestamp": stamp(at + 5), "type": "response_item", "payload": message}

    meta = {"timestamp": stamp(at), "type": "session_meta", "payload": {"cwd": cwd}}
    records = [meta, said("<environment_context>…"), said("# AGENTS.md instructions for /shop"), said(prompt)]
    return write(root / f"codex/sessions/1970/01/02/rollout-{name}.jsonl", records, at + 5)


def listed(cwd="/shop"):
    return [(entry.source, entry.title) for entry in recent_runs(cwd)]


def test_this_folders_runs_come_first_and_json_is_latest_first(tmp_path):
    claude(tmp_path, "a", "fix the cart", at=2 * DAY)
    codex(tmp_path, "b", "add a test", at=3 * DAY)
    claude(tmp_path, "c", "write a post", cwd="/blog", at=4 * DAY)
    codex(tmp_path, "d", "mend the feed", cwd="/blog")
    os.close(history.begin("agent.py", "/shop").fd)
    assert listed() == [
        ("toolwatch", "agent.py"),
        ("codex", "add a test"),
        ("claude", "fix the cart"),
        ("claude", "write a post"),
        ("codex", "mend the feed"),
    ]
    as_json = json.loads(runs_json(recent_runs("/shop")))
    assert [run["title"][:3] for run in as_json] == ["age", "wri", "add", "fix", "men"]
    assert as_json[-1]["started"] == "1970-01-02T00:00:00.000+00:00"


def test_a_session_has_its_time_and_is_active_while_it_changes(tmp_path):
    os.utime(claude(tmp_path, "old", "old"), (time.time() - 20,) * 2)
    claude(tmp_path, "new", "new", at=time.time() - 40)
    assert [(entry.live, round(entry.wall_s)) for entry in recent_runs("/shop")] == [(True, 30), (False, 30)]


def test_a_title_is_the_agents_own_where_it_has_one_and_is_masked_plain_text(tmp_path):
    claude(tmp_path, "a", "prompt", more=[{"type": "ai-title", "aiTitle": "Cart totals"}], at=2 * DAY)
    claude(tmp_path, "b", "use\x1b[2J\npassword=hunter22 now")
    assert listed() == [("claude", "Cart totals"), ("claude", "use password=*** now")]


def test_sub_agents_empty_sessions_and_broken_files_are_left_out(tmp_path):
    path = claude(tmp_path, "main", "fix the cart")
    claude(tmp_path, "main/subagents/agent-1", "search")
    claude(tmp_path, "agent-2", "search")
    write(path.with_name("empty.jsonl"), [{"type": "mode"}, [1], {"message": {"role": "user", "content": [3]}}], DAY)
    path.with_name("binary.jsonl").write_bytes(b"\xff\xfe\x00{")
    path.with_name("folder.jsonl").mkdir()
    path.with_name("link.jsonl").symlink_to("missing")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b'{"type": "assis')
    assert listed() == [("claude", "fix the cart")]


def test_the_middle_of_a_file_and_files_further_down_are_not_read(tmp_path, monkeypatch):
    filler = [{"type": "progress", "data": "x" * 100_000}]
    claude(tmp_path, "big", "first", at=9 * DAY, more=[*filler, {"aiTitle": "in the middle"}, *filler])
    for number in range(20):
        claude(tmp_path, str(number), "older")
    read, ends = [], agent_sessions._ends
    monkeypatch.setattr(agent_sessions, "_ends", lambda path: read.append(path) or ends(path))
    assert next(recent_runs("/shop")).title == "first"
    assert len(read) == 1


def test_the_printed_list_gives_each_path_or_says_how_to_make_a_run(tmp_path):
    assert "toolwatch demo" in "\n".join(run_lines([], "/shop", 0))
    path = codex(tmp_path, "a", "mend the feed", cwd="/blog")
    first, second = run_lines(list(recent_runs("/shop")), "/shop", time.time())
    assert first.endswith("Codex: mend the feed  5.0 s  in /blog") and second.strip() == str(path)


def test_codex_sessions_are_listed_archived_or_compressed_but_a_sub_agents_is_not(tmp_path):
    packed, archived, child = (codex(tmp_path, name, name) for name in ("packed", "archived", "child"))
    packed.with_suffix(".jsonl.zst").write_bytes(zstd.compress(packed.read_bytes()))
    packed.with_name("rollout-damaged.jsonl.zst").write_bytes(b"not zstd")
    packed.unlink()
    (tmp_path / "codex/archived_sessions").mkdir()
    archived.rename(tmp_path / "codex/archived_sessions" / archived.name)
    child.write_text(child.read_text().replace('"cwd"', '"source": {"subagent": "review"}, "cwd"'))
    old = {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "of 2025"}]}
    write(child.with_name("rollout-old.jsonl"), [{"id": "s", "timestamp": stamp(DAY)}, old], DAY)
    assert sorted(title for _, title in listed()) == ["archived", "of 2025", "packed"]


@pytest.mark.parametrize(
    ("cwd", "other", "folder"),
    [
        ("/a/项目", "/a/测试", "-a---"),
        ("/a/🛒", "/a/测试", "-a---"),
        ("/" + "x" * 300, "/" + "x" * 301, "-" + "x" * 199 + "-1k3f"),
    ],
)
def test_folders_that_claude_code_names_alike_are_told_apart(tmp_path, cwd, other, folder):
    for title, place, at in (("mine", cwd, DAY), ("other", other, 2 * DAY)):
        record = {"type": "user", "message": {"role": "user", "content": title}, "cwd": place}
        write(tmp_path / "claude/projects" / folder / f"{title}.jsonl", [record], at)
    claude(tmp_path, "latest", "latest", at=3 * DAY)
    assert [title for _, title in listed(cwd)] == ["mine", "latest", "other"]
