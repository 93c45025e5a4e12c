"""Bytes in, JSON objects out, a chunk at a time. What is no object is counted, so that a warning can say so."""

import codecs
import io
import json
import re
from abc import ABC, abstractmethod
from typing import Any

import msgspec

from toolwatch.core.events import StreamEvent, notice
from toolwatch.sources.formats.reader import Record

LONGEST_LINE = 64 * 2**20

Line = tuple[str, int, Record]
"""A file's name, a line number in it, and the object that starts on that line."""

_NO_OBJECT = "with no whole JSON object"
_TOO_LONG = f"of more than {LONGEST_LINE >> 20} MiB"
_DOCUMENT_START = re.compile(rb"(\xef\xbb\xbf)?\s*(\[\s*(\{|\Z)|\{[\r\n])")
_BETWEEN_OBJECTS = re.compile(r"[\s\ufeff\[\],]*")
_LONE_CR = re.compile(rb"\r(?=[^\n])")
_decode = msgspec.json.Decoder().decode
_lenient = json.JSONDecoder(strict=False)


class Skipped:
    """The lines that were not read, by file and reason."""

    def __init__(self) -> None:
        self._first_and_count: dict[tuple[str, str], tuple[int, int]] = {}

    def __bool__(self) -> bool:
        return bool(self._first_and_count)

    def add(self, file: str, line: int, why: str, count: int = 1) -> None:
        first, before = self._first_and_count.get((file, why), (line, 0))
        self._first_and_count[file, why] = first, before + count

    def warnings(self) -> list[StreamEvent]:
        return [
            notice(f"{file}: skipped {count} line{'s' * (count != 1)} {why} (first at line {first}).")
            for (file, why), (first, count) in self._first_and_count.items()
        ]


class Parser(ABC):
    def __init__(self, name: str, skipped: Skipped) -> None:
        self.name, self.skipped = name, skipped
        self.lines = 0
        """How many whole lines have been parsed."""

    @abstractmethod
    def feed(self, chunk: bytes) -> list[Line]:
        """The objects that this chunk completes."""

    @abstractmethod
    def close(self) -> list[Line]:
        """The objects that the end of the file completes."""


def parser_for(first_chunk: bytes, name: str, skipped: Skipped) -> Parser:
    return (JsonDocument if _DOCUMENT_START.match(first_chunk) else JsonLines)(name, skipped)


class JsonLines(Parser):
    """One object a line. A line ends with LF, CRLF or CR."""

    def __init__(self, name: str, skipped: Skipped) -> None:
        super().__init__(name, skipped)
        self._unfinished = bytearray()
        self._too_long = False

    def feed(self, chunk: bytes) -> list[Line]:
        if self._unfinished.endswith(b"\r"):  # Only the next byte tells a CR from half a CRLF.
            chunk = bytes([self._unfinished.pop()]) + chunk
        if b"\r" in chunk:
            chunk = _LONE_CR.sub(b"\n", chunk)
        if not (end := chunk.rfind(b"\n") + 1):
            self._unfinished += chunk
            if len(self._unfinished) > LONGEST_LINE:
                self._too_long = True
                self._unfinished.clear()
            return []
        lines = io.BytesIO(b"".join((self._unfinished, chunk[:end]))).readlines()
        self._unfinished = bytearray(chunk[end:])
        if self._too_long:
            self.skipped.add(self.name, self.lines + 1, _TOO_LONG)
            self._too_long, lines[0] = False, b""
        return self._parse(lines)

    def close(self) -> list[Line]:
        return self.feed(b"\n") if self._unfinished or self._too_long else []

    def _parse(self, lines: list[bytes]) -> list[Line]:
        name, parsed = self.name, []
        for number, line in enumerate(lines, self.lines + 1):
            try:
                record = _decode(line)
            except (ValueError, RecursionError):
                record = _decode_leniently(line)
            if type(record) is dict:
                parsed.append((name, number, record))
            elif line.removeprefix(codecs.BOM_UTF8).strip():
                self.skipped.add(name, number, _NO_OBJECT)
        self.lines += len(lines)
        return parsed


def _decode_leniently(line: bytes) -> Any:
    """Accepts what msgspec refuses but programs do write: half a surrogate pair, NaN, a raw tab, a BOM."""
    try:
        return _lenient.decode(line.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        return None


class JsonDocument(Parser):
    """Objects in an array, as `--output-format json --verbose` and `jq -s` save them, or indented by `jq .`."""

    _LARGE = 2**20

    def __init__(self, name: str, skipped: Skipped) -> None:
        super().__init__(name, skipped)
        self._undecoded = b""
        self._pieces: list[str] = []
        self._size = self._wanted_size = 0

    def feed(self, chunk: bytes) -> list[Line]:
        data = self._undecoded + chunk
        text, used = codecs.utf_8_decode(data, "replace")
        self._undecoded = data[used:]
        self._pieces.append(text)
        self._size += len(text)
        return self._parse() if self._size >= self._wanted_size else []

    def close(self) -> list[Line]:
        parsed = self._parse()
        if rest := self._pieces.pop().rstrip():
            self.skipped.add(self.name, self.lines + 1, _NO_OBJECT, rest.count("\n") + 1)
        return parsed

    def _parse(self) -> list[Line]:
        text, at, parsed = "".join(self._pieces), 0, []
        while between := _BETWEEN_OBJECTS.match(text, at):
            self.lines += between[0].count("\n")
            at = between.end()
            try:
                record, end = _lenient.raw_decode(text, at)
            except (ValueError, RecursionError):
                break
            if type(record) is dict:
                parsed.append((self.name, self.lines + 1, record))
            else:
                self.skipped.add(self.name, self.lines + 1, _NO_OBJECT)
            self.lines += text.count("\n", at, end)
            at = end
        self._pieces, self._size = [text[at:]], len(text) - at
        # A large object that is unfinished or broken would otherwise be parsed again for each chunk.
        self._wanted_size = 2 * self._size if self._size > self._LARGE else 0
        return parsed
