"""`toolwatch summary --html`: what reaches the file, and which files it may write."""

import json
import os
import stat
from pathlib import Path

import pytest

from tests.support.events import done, ended, failed, replied, requested, start, wrote
from tests.support.pages import Parsed
from toolwatch.cli import main
from toolwatch.store import encoding

STREAMS = sorted(
    path for path in Path(__file__).parents[3].glob("shared/streams/*.jsonl") if path.stem != "made_cursor"
)
SECRET = "q7Zp4vLx9Tk2mWb8Rn5c"


@pytest.fixture
def record(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def record(*events, masked=True):
        content = encoding.header("2026-01-01T00:00:00+00:00", masked) + encoding.encode_lines([*events, ended()])
        Path("run.jsonl").write_bytes(content)
        return content

    return record


def report(page="page.html", *options):
    return main(["summary", "run.jsonl", "--html", page, *options])


def test_a_real_run_is_shown_without_its_stored_replies_or_its_home(project, server):
    ask = (
        "import openai; openai.OpenAI().chat.completions.create(model='m', messages=[{'role': 'user', 'content': %r}])"
    )
    project.piped("run", "--record", "run.jsonl", project.script(ask % "Read /home/alice/a.txt"), check=True)
    project.piped("summary", "run.jsonl", "--html", "page.html", env={"HOME": "/home/alice"}, check=True)
    page = (project.folder / "page.html").read_text("utf-8")
    events = map(json.loads, (project.folder / "run.jsonl").read_text().splitlines())
    (stored,) = (event["metadata"]["packed"] for event in events if event.get("type") == "model_reply")
    assert "Read ~/a.txt" in page and "Done." in page
    assert stored[:30] not in page and "alice" not in page


def test_a_masked_recording_is_masked_again_with_the_present_environment(record, monkeypatch):
    pieces = wrote("r", f"It is {SECRET[:9]}"), wrote("r", f"{SECRET[9:]}.")
    record(start("a", path="x" * 45 + " " + SECRET), done("a", [SECRET]), requested("r"), *pieces, replied("r"))
    monkeypatch.setenv("SHOP_API_KEY", SECRET)
    assert report() == 0
    page = Path("page.html").read_text("utf-8")
    assert "It is " in page and SECRET[:6] not in page and SECRET[-6:] not in page


def test_a_secret_is_masked_before_the_event_that_gives_it_away(record):
    record(start("a"), done("a", f"found {SECRET}"), start("b", password=SECRET), done("b"), masked=False)
    assert report() == 0
    assert SECRET not in Path("page.html").read_text("utf-8")


def test_the_page_is_private_and_replaces_an_earlier_one(record):
    record(start("a"), done("a", "first"))
    assert report() == 0
    os.chmod("page.html", 0o644)
    record(start("a"), failed("a", "second \ud800"))
    assert report("page.html", "--fail-on-error") == 1
    assert "second" in Path("page.html").read_text("utf-8")
    assert stat.S_IMODE(os.stat("page.html").st_mode) == 0o600
    assert sorted(os.listdir()) == ["page.html", "run.jsonl"]


@pytest.mark.parametrize("page", ["run.jsonl", "soft", "hard", "other.jsonl"])
def test_no_other_file_is_overwritten(record, capfd, page):
    content = record(start("a"))
    os.symlink("run.jsonl", "soft")
    os.link("run.jsonl", "hard")
    Path("other.jsonl").write_bytes(content)
    assert report(page) == 2
    assert "name another file after --html" in capfd.readouterr().err
    assert Path(page).read_bytes() == content


def test_an_empty_input_is_not_overwritten_either(record):
    Path("run.jsonl").touch()
    assert report("run.jsonl") == 2
    assert not Path("run.jsonl").read_bytes()


@pytest.mark.parametrize(("page", "cause"), [("no/page.html", "No such file or directory"), (".", "Is a directory")])
def test_a_write_error_is_one_line(record, capfd, page, cause):
    record(start("a"))
    assert report(page) == 2
    assert capfd.readouterr().err == f"toolwatch: cannot write the report to {page}: {cause}\n"


@pytest.mark.parametrize("stream", STREAMS, ids=lambda path: path.stem)
def test_the_files_of_other_agents(stream, tmp_path, capfd):
    assert main(["summary", str(stream), "--json"]) == 0
    calls = json.loads(capfd.readouterr().out)["calls"]
    assert main(["summary", str(stream), "--html", str(tmp_path / "page.html")]) == 0
    page = Parsed((tmp_path / "page.html").read_text("utf-8"))
    assert sum(name.startswith("lane tool") for name in page.values("class")) == len(calls)
    assert not page.broken_links
