"""toolwatch's own recordings."""

from collections.abc import Iterable
from typing import ClassVar

from toolwatch.core import codec
from toolwatch.core.errors import UsageError
from toolwatch.core.events import StreamEvent
from toolwatch.core.values import portable
from toolwatch.sources.formats.reader import Record

_OURS_ALONE = ("run_start", "tool_call_start", "tool_call_result", "console_output", "run_end")


class RecordingReader:
    name: ClassVar[str] = "toolwatch"
    title: ClassVar[str] = "a toolwatch recording"

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("format") == codec.FORMAT or record.get("type") in _OURS_ALONE

    def read(self, record: Record) -> Iterable[StreamEvent] | None:
        if event := codec.decode(record):
            return (event,)
        if record.get("format") != codec.FORMAT:
            return None
        version = record.get("version")
        if version not in range(1, codec.VERSION + 1):
            raise UsageError(
                f"the recording is in format version {portable(version, 40)!r}, and this toolwatch reads up to version "
                f"{codec.VERSION}; upgrade toolwatch"
            )
        return ()

    def finish(self) -> Iterable[StreamEvent]:
        return ()
