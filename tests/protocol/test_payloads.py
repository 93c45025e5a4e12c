import re
import subprocess
import sys

from tests.support import mypy_payloads
from toolwatch.core.feed.details import outcome_of
from toolwatch.protocol.checking import checked, declared_checks
from toolwatch.sources.formats.recording import RecordingReader


def test_a_key_has_one_check_in_every_payload():
    checks = {}
    for key, check in declared_checks():
        assert checks.setdefault(key, check) is check, key
    assert {"id", "exit_code", "frames", "messages"} <= checks.keys()


MISTAKES = """\
from toolwatch.protocol.events import StreamEvent, StreamEventType, call_of, metadata_of
from toolwatch.protocol.payloads import NoticeMetadata, RunEndMetadata

untyped = {"exit_code": 0}
event = StreamEvent(StreamEventType.RUN_END, metadata={"exit_code": 0})
code: int | None = metadata_of(event, RunEndMetadata).get("exit_code")
StreamEvent(StreamEventType.RUN_END, metadata={"exitcode": 0})  # wrong
StreamEvent(StreamEventType.RUN_END, metadata={"exit_code": "0"})  # wrong
StreamEvent(StreamEventType.RUN_END, metadata=NoticeMetadata(no_probe=True))  # wrong
StreamEvent(event.type, metadata=untyped)  # wrong
StreamEvent(event.type, tool_call={"ID": "a"})  # wrong
metadata_of(event, RunEndMetadata).get("exitcode")  # wrong
call_of(event).get("ID")  # wrong
"""


def test_mypy_refuses_a_wrong_key_where_an_event_is_made_or_read(tmp_path):
    command = [sys.executable, "-m", "mypy", "--cache-dir", str(tmp_path), "-c", MISTAKES]
    (tmp_path / "mypy.ini").write_text(f"[mypy]\nplugins = {mypy_payloads.__file__}\nfollow_imports = silent\n")
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    refused = {int(number) for number in re.findall(r"<string>:(\d+): error", said)}
    assert refused == {number for number, line in enumerate(MISTAKES.split("\n"), 1) if "# wrong" in line}, said


def test_a_recording_with_the_earlier_name_for_a_summary_still_shows_it():
    call = {"id": "a", "name": "scan", "result": "long", "result_summary": "12 boxes"}
    *_, event = RecordingReader().read({"type": "tool_call_result", "tool_call": call})
    assert outcome_of(checked(event)).detail == "12 boxes"
