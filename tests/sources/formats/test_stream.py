import io
import tracemalloc
from dataclasses import replace

import pytest

from tests.support.events import began, done, ended, progress, run_of, start
from tests.support.files import recording
from toolwatch.sources.formats import parsing
from toolwatch.sources.formats.stream import Stream

CLEAN = recording([began(), start("a"), progress("a", "語"), done("a"), ended()])


def read(data):
    return run_of(*Stream(io.BytesIO(data), "run.jsonl"))


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        (CLEAN.replace(b"\n", b"\r\n"), None),
        (b"\xef\xbb\xbf" + CLEAN, None),
        (CLEAN.replace(b"\n", b"\n\n"), None),
        (CLEAN.rstrip(), None),
        (CLEAN.partition(b"\n")[2], None),
        (b"Welcome to the host\n\xff\n" + CLEAN, "skipped 2 lines with no whole JSON object (first at line 1)"),
        (CLEAN + b'{"type": "from_the_future"}\n', "skipped 1 line of an unknown type (first at line 7)"),
        (CLEAN + b'{"type": "tool_call_st', "skipped 1 line with no whole JSON object (first at line 7)"),
        (CLEAN + b"[" * 100_000, "skipped 1 line with no whole JSON object (first at line 7)"),
    ],
    ids=["crlf", "bom", "blank lines", "no last newline", "no header", "banner", "unknown", "cut", "deep"],
)
def test_an_untidy_file_gives_the_clean_result(data, warning):
    run = read(data)
    assert run.notices == ((f"run.jsonl: {warning}.",) if warning else ())
    assert replace(run, notices=(), events=0) == replace(read(CLEAN), events=0)


def test_a_line_past_the_limit_is_skipped_and_never_held_whole(monkeypatch):
    monkeypatch.setattr(parsing, "LONGEST_LINE", 2**17)
    data = CLEAN.replace(b"\n", b"\n" + b"x" * 2**23 + b"\n", 1)
    tracemalloc.start()
    run = read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (run.done, run.notices) == (1, ("run.jsonl: skipped 1 line of more than 64 MiB (first at line 2).",))
    assert peak < 2**22


def test_a_file_that_stops_early_leaves_nothing_running():
    assert read(recording([start("a")])).counts == {"running": 0, "done": 0, "error": 0, "interrupted": 1}
