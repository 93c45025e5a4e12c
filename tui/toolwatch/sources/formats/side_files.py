"""The further files of a run, such as those of its sub-agents, merged with the main file by time."""

import heapq
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from toolwatch.protocol.events import StreamEvent, notice
from toolwatch.sources.formats.format_reader import FormatReader, Record
from toolwatch.sources.formats.json_records import Line, RecordParser, Skipped

_CHUNK = 2**15
_BATCH = 500


class _SideFile:
    """Open only while a chunk is read: a session can have more sub-agents than a process may have open files."""

    def __init__(self, path: Path, defaults: Record, skipped: Skipped) -> None:
        self.path, self.parser = path, RecordParser(path.name, skipped)
        self.waiting: deque[Line] = deque()
        self.problem: str | None = None
        self.modified = 0.0
        self._defaults, self._offset = defaults, 0

    def fill(self, complete: bool) -> bool:
        """Read until a record is waiting, and say whether one is. A `complete` file may lack its last line break."""
        while not self.waiting and (chunk := self._read()):
            self._add(self.parser.feed(chunk))
        if complete and not self.waiting:
            self._add(self.parser.close())
        return bool(self.waiting)

    def _add(self, lines: list[Line]) -> None:
        self.waiting.extend((name, number, self._defaults | record) for name, number, record in lines)

    def _read(self) -> bytes:
        try:
            status = self.path.stat()
            self.modified = status.st_mtime
            if status.st_size <= self._offset:
                return b""
            with self.path.open("rb", buffering=0) as file:
                file.seek(self._offset)
                chunk = file.read(_CHUNK)
        except OSError as error:
            self.problem = error.strerror
            return b""
        self._offset += len(chunk)
        return chunk


class SideFiles:
    def __init__(self, main: Path, reader: type[FormatReader], skipped: Skipped) -> None:
        self._main, self._reader, self._skipped = main, reader, skipped
        self._files: dict[Path, _SideFile] = {}
        self._by_time: list[tuple[str, Path]] = []
        """A heap of the files that have a record waiting, by that record's time."""
        self._complete = False
        self.modified = 0.0
        """When any of the files was last written."""

    def refresh(self, complete: bool) -> None:
        """Look for new files, and for new lines in those that had run out."""
        self._complete = complete
        with suppress(OSError):
            for path in self._reader.side_files(self._main):
                if path not in self._files:
                    self._files[path] = _SideFile(path, self._reader.side_file_defaults(path), self._skipped)
        for file in self._files.values():
            if not file.waiting:
                self._queue(file)

    def merged_with(self, main_lines: list[Line]) -> list[Line]:
        """The main file's lines, each preceded by the side files' lines up to its time."""
        if not self._by_time:
            return main_lines
        merged: list[Line] = []
        for line in main_lines:
            merged += self._until(_time_of(line))
            merged.append(line)
        return merged

    def later_lines(self) -> list[Line]:
        """Some of the lines that are later than all of the main file's."""
        lines: list[Line] = []
        while self._by_time and len(lines) < _BATCH:
            lines += self._until(self._by_time[0][0])
        return lines

    def warnings(self) -> list[StreamEvent]:
        return [notice(f"Cannot read {path}: {file.problem}.") for path, file in self._files.items() if file.problem]

    def _until(self, time: str) -> Iterator[Line]:
        while self._by_time and self._by_time[0][0] <= time:
            file = self._files[heapq.heappop(self._by_time)[1]]
            yield file.waiting.popleft()
            self._queue(file)

    def _queue(self, file: _SideFile) -> None:
        if file.fill(self._complete):
            heapq.heappush(self._by_time, (_time_of(file.waiting[0]), file.path))
        self.modified = max(self.modified, file.modified)


def _time_of(line: Line) -> str:
    """One program's ISO times sort as text. A line without a time sorts first, so it never waits."""
    time = line[2].get("timestamp")
    return time if type(time) is str else ""
