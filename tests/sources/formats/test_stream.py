import json
import os
import tracemalloc
from dataclasses import replace

import pytest

from tests.support.events import began, done, ended, progress, run_of, start
from tests.support.files import recording
from tests.support.streams import json_lines, run_in
from toolwatch.protocol.file_formats import FORMATS
from toolwatch.sources.formats import json_records, stream
from toolwatch.sources.formats.known_formats import READERS
from toolwatch.sources.formats.stream import Stream
from toolwatch.usage_error import UsageError

CLEAN = recording([began(), start("a"), progress("a", "語"), done("a"), ended()])
RECORDS = [json.loads(line) for line in CLEAN.splitlines()]
ARRAY = json.dumps(RECORDS, indent=2, ensure_ascii=False).encode()
NO_OBJECT = "with no whole JSON object"
UNTIDY = {
    "crlf": (CLEAN.replace(b"\n", b"\r\n"), None),
    "cr": (CLEAN.replace(b"\n", b"\r"), None),
    "bom": (b"\xef\xbb\xbf" + CLEAN, None),
    "utf-16": (CLEAN.decode().replace("\n", "\r\n").encode("utf-16"), None),
    "blank lines": (CLEAN.replace(b"\n", b"\n\n"), None),
    "no last newline": (CLEAN.rstrip(), None),
    "no header": (CLEAN.partition(b"\n")[2], None),
    "array": (json.dumps(RECORDS).encode(), None),
    "indented array": (b"\xef\xbb\xbf" + ARRAY, None),
    "indented objects": ("\n".join(json.dumps(record, indent=2) for record in RECORDS).encode(), None),
    "banner": (b"[INFO] Welcome\n\xff\n" + CLEAN, f"skipped 2 lines {NO_OBJECT} (first at line 1)"),
    "unknown": (CLEAN + b'{"type": "from_the_future"}\n', "skipped 1 line of an unknown type (first at line 7)"),
    "cut": (CLEAN + b'{"type": "tool_call_st', f"skipped 1 line {NO_OBJECT} (first at line 7)"),
    "cut array": (json.dumps(RECORDS).encode()[:-1] + b',\n{"ty', f"skipped 1 line {NO_OBJECT} (first at line 2)"),
    "broken in array": (
        ARRAY.replace(b"},", b'}, {"a": "\\"}" oops},', 1),
        f"skipped 1 line {NO_OBJECT} (first at line 6)",
    ),
    "deep": (CLEAN + b"[" * 20_000, f"skipped 1 line {NO_OBJECT} (first at line 7)"),
}


@pytest.mark.parametrize("chunk", [7, 2**16])
@pytest.mark.parametrize("name", UNTIDY)
def test_an_untidy_file_gives_the_clean_result(name, chunk, monkeypatch):
    monkeypatch.setattr(stream, "_CHUNK", chunk)
    data, warning = UNTIDY[name]
    run = run_in(data)
    assert run.notices == ((f"run.jsonl: {warning}.",) if warning else ())
    assert replace(run, notices=(), events=0) == replace(run_in(CLEAN), events=0)


@pytest.mark.parametrize("layout", ["lines", "array", "indented"])
def test_a_value_past_the_limit_is_skipped_and_never_held_whole(monkeypatch, layout):
    monkeypatch.setattr(json_records, "LONGEST_LINE", 2**17)
    records = [RECORDS[0], {"content": ["x" * 2**23, '"}]\\' * 2**15]}, *RECORDS[1:]]
    texts = [json.dumps(record, indent=1 if layout == "indented" else None) for record in records]
    data = ("[" + ",\n".join(texts) + "]" if layout == "array" else "\n".join(texts)).encode()
    line = texts[0].count("\n") + 2
    tracemalloc.start()
    run = run_in(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (run.done, run.notices) == (1, (f"run.jsonl: skipped 1 line of more than 64 MiB (first at line {line}).",))
    assert peak < 2**22


def test_a_file_that_stops_early_leaves_nothing_running():
    assert run_in(recording([start("a")])).counts == {"running": 0, "done": 0, "error": 0, "interrupted": 1}


def test_the_choices_of_format_are_the_readers():
    assert {reader.name for reader in READERS} == set(FORMATS)


INIT = {"type": "system", "subtype": "init", "session_id": "s"}
SUCCESS = {"type": "result", "subtype": "success", "result": "done"}
CURSOR_CALL = {"type": "tool_call", "subtype": "started", "call_id": "a", "tool_call": {"readToolCall": {}}}


def assistant(**message):
    return {"type": "assistant", "message": {"role": "assistant", **message}}


@pytest.mark.parametrize(
    "records",
    [
        [INIT, assistant(content=[{"type": "text", "text": "Looking."}]), CURSOR_CALL, SUCCESS],
        [INIT, *[assistant(content="word " * 30)] * 1000, CURSOR_CALL, SUCCESS],
        [INIT, assistant(content=[{"type": "toolCall", "id": "a"}]), SUCCESS],
        [INIT, assistant(content="", tool_calls=[{"id": "a"}]), SUCCESS],
        [INIT, {"type": "action"}, {"type": "observation"}],
        [{"type": "file-history-snapshot", "snapshot": {}}, {"type": "function_call", "name": "Read"}],
        [assistant(parts=[{"functionCall": {"name": "read"}}]) | {"parentUuid": None}],
        [{"type": "run_start"}, {"type": "tool_call_start", "toolName": "read"}, {"type": "run_end"}],
    ],
)
def test_a_format_that_only_resembles_a_known_one_is_refused(records):
    with pytest.raises(UsageError, match=r"run\.jsonl: not in a known format"):
        run_in(json_lines(*records))


def test_a_known_format_with_no_calls_is_not_refused():
    assert run_in(json_lines(INIT, {"type": "news"}, SUCCESS)).answer == "done"
    assert run_in(recording([began(), ended()]) + b'{"type": "tool_of_the_future"}').over


def test_a_pipe_that_proves_to_be_a_look_alike_fails_its_run():
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe, open(writing, "wb", buffering=0) as writer:
        writer.write(json_lines(INIT))
        events = Stream(pipe, "standard input")
        writer.write(json_lines(CURSOR_CALL))
        assert "resembles Claude Code stream-json, but line 2" in run_of(*events).error
