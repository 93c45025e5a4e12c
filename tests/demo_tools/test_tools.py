"""The tools outside any scenario, on a person's own files."""

import gzip
from pathlib import Path

import pytest

from demo_tools import compress_file, download_file, process_records, run_build, run_tests
from demo_tools.commands import CommandError
from demo_tools.mirror import serving
from demo_tools.workspace import temporary_workspace
from toolwatch import tool_progress_channel


@pytest.fixture(autouse=True)
def events(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with tool_progress_channel((seen := []).append):
        yield seen


def lines(events, stream):
    return [event.content for event in events if (event.metadata or {}).get("stream") == stream]


@pytest.mark.parametrize("tool", [compress_file, process_records, run_build, run_tests])
def test_a_missing_file_is_named(tool):
    with pytest.raises(FileNotFoundError, match=r"^nothing does not exist$"):
        tool("nothing")
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("data", [b"", b"line\n" * 999], ids=["empty", "full"])
def test_compressing_overwrites_nothing_and_keeps_a_file_private(data):
    Path("data.log").write_bytes(data)
    Path("data.log").chmod(0o600)
    Path("data.log.gz").write_text("mine")
    assert compress_file("data.log").startswith("data.log.1.gz, ")
    assert gzip.decompress(Path("data.log.1.gz").read_bytes()) == Path("data.log").read_bytes() == data
    assert Path("data.log.1.gz").stat().st_mode == Path("data.log").stat().st_mode
    assert Path("data.log.gz").read_text() == "mine"


def test_a_tool_ends_with_its_scenario_and_leaves_no_half_file():
    with temporary_workspace({}) as space:
        (space.root / "data.log").write_text("line\n" * 999)
        space.closed.set()
        with pytest.raises(InterruptedError):
            compress_file("data.log")
        assert [path.name for path in space.root.iterdir()] == ["data.log"]


def test_incomplete_records_are_counted_and_named(events):
    Path("a.csv").write_text('id,note\n1,"two\nlines"\n2,\n3\n')
    assert process_records("a.csv") == "3 rows, 2 incomplete"
    assert lines(events, "stderr") == ["row 2 has no note", "row 3 has no note"]


def test_a_loopback_download_ignores_the_proxy_and_overwrites_nothing(events, monkeypatch):
    Path("a.bin").write_text("mine")
    with serving({"a.bin": bytes(600_000)}) as address, serving({}) as proxy:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        assert download_file(f"{address}a.bin") == "a.1.bin, 600 kB"
        with pytest.raises(ConnectionError, match="HTTP 404"):
            download_file(f"{address}b.bin")
    assert {path.name: path.stat().st_size for path in Path().iterdir()} == {"a.bin": 4, "a.1.bin": 600_000}
    assert [round(event.metadata["progress"], 1) for event in events if event.metadata] == [0.4, 0.9, 1.0]


def test_only_an_http_address_is_downloaded():
    Path("a.txt").touch()
    with pytest.raises(ValueError, match="not the http or https address"):
        download_file(Path("a.txt").resolve().as_uri())


def test_a_build_keeps_its_streams_apart_and_overwrites_nothing(events):
    Path("a.py").write_text("# TODO")
    Path("app.txt").write_text("a.py")
    assert run_build("app.txt") == "app.zip, 1 files"
    assert lines(events, "stdout") == ["\x1b[36mcompiling\x1b[0m a.py", "app.zip, 1 files"]
    assert lines(events, "stderr") == ["\x1b[33mwarning:\x1b[0m a.py has a TODO"]
    with pytest.raises(CommandError, match=r"app\.zip already exists"):
        run_build("app.txt")


def test_a_tests_line_arrives_while_the_next_test_runs():
    Path("checks").mkdir()
    Path("checks/test_it.py").write_text(
        "import os, unittest\n"
        "class It(unittest.TestCase):\n"
        "    def test_a(self): pass\n"
        "    def test_b(self):\n"
        "        while not os.path.exists('reported'): pass\n"
        "        self.fail('wrong')\n"
    )
    events = []

    def hear(event):
        events.append(event)
        Path("reported").touch()

    with tool_progress_channel(hear), pytest.raises(CommandError, match=r"1 of 2 failed \(exit status 1\)"):
        run_tests("checks")
    assert lines(events, "stdout") == ["test_a \x1b[32mPASSED\x1b[0m [ 50%]", "test_b \x1b[31mFAILED\x1b[0m [100%]"]
    assert events[0].metadata["progress"] == 0.5
