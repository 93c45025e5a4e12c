"""Bytes in, JSON objects out, a chunk at a time. What is no object is counted, so that a warning can say so."""

import codecs
import io
import json
import re
from typing import Any

import msgspec

from toolwatch.protocol.events import StreamEvent, notice
from toolwatch.sources.formats.format_reader import Record

LONGEST_LINE = 64 * 2**20

Line = tuple[str, int, Record]
"""A file's name, a line number in it, and the object that starts on that line."""

_NO_OBJECT = "with no whole JSON object"
_TOO_LONG = f"of more than {LONGEST_LINE >> 20} MiB"
_DOCUMENT_START = re.compile(r"\s*(\[\s*(\{|\Z)|\{\n)")
_BETWEEN_OBJECTS = re.compile(r"[\s\[\],]*")
_PUNCTUATION = re.compile(r'\\.?|["{}\[\],\n]', re.DOTALL)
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


class RecordParser:
    """Decodes a file and finds its objects. Its state is plain data: playback pickles it to seek."""

    def __init__(self, name: str, skipped: Skipped) -> None:
        self._layout: _JsonLines | _JsonDocument = _JsonLines(name, skipped)
        self._encoding = ""
        self._decoder_state = (b"", 0)

    @property
    def lines(self) -> int:
        """How many whole lines have been parsed."""
        return self._layout.lines

    def feed(self, chunk: bytes) -> list[Line]:
        """The objects that this chunk completes."""
        first = not self._encoding
        text = self._text(chunk, final=False)
        if first and _DOCUMENT_START.match(text):
            self._layout = _JsonDocument(self._layout.name, self._layout.skipped)
        return self._layout.feed(text)

    def close(self) -> list[Line]:
        """The objects that the end of the file completes."""
        return self._layout.feed(self._text(b"", final=True)) + self._layout.close() if self._encoding else []

    def _text(self, chunk: bytes, final: bool) -> str:
        """The decoder is made anew each time, because only its state can be pickled."""
        encoding = self._encoding or json.detect_encoding(chunk)
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)("replace"), translate=True)
        if self._encoding:
            decoder.setstate(self._decoder_state)
        text = decoder.decode(chunk, final)
        self._encoding, self._decoder_state = encoding, decoder.getstate()
        return text


class _Layout:
    """Collects the text of a value that spans chunks, unless it grows too long to hold."""

    def __init__(self, name: str, skipped: Skipped) -> None:
        self.name, self.skipped = name, skipped
        self.lines = 0
        self._pieces: list[str] = []
        self._size = 0

    def _hold(self, text: str) -> None:
        self._size += len(text)
        if self._size > LONGEST_LINE:
            self._pieces.clear()
        elif text:
            self._pieces.append(text)

    def _take(self) -> str:
        """What was held. It is empty, and counted as skipped, if it was too long."""
        if self._size > LONGEST_LINE:
            self.skipped.add(self.name, self.lines + 1, _TOO_LONG)
        text, self._pieces, self._size = "".join(self._pieces), [], 0
        return text

    def _parse(self, lines: list[str]) -> list[Line]:
        name, parsed = self.name, []
        for number, line in enumerate(lines, self.lines + 1):
            try:
                record = _decode(line)
            except (ValueError, RecursionError):
                record = _decode_leniently(line)
            if type(record) is dict:
                parsed.append((name, number, record))
            elif line.strip():
                self.skipped.add(name, number, _NO_OBJECT, line.rstrip().count("\n") + 1)
        return parsed


def _decode_leniently(line: str) -> Any:
    """Accepts what msgspec refuses but programs do write: half a surrogate pair, NaN, a raw tab."""
    try:
        return _lenient.decode(line.lstrip("\ufeff"))  # Where files were joined, each may have brought its BOM.
    except (ValueError, RecursionError):
        return None


class _JsonLines(_Layout):
    """One object a line."""

    def feed(self, text: str) -> list[Line]:
        lines = text.split("\n")
        unfinished, parsed = lines.pop(), []
        if lines:
            self._hold(lines[0])
            lines[0] = self._take()
            parsed = self._parse(lines)
            self.lines += len(lines)
        self._hold(unfinished)
        return parsed

    def close(self) -> list[Line]:
        return self.feed("\n") if self._size else []


class _JsonDocument(_Layout):
    """Objects in an array, as `--output-format json --verbose` and `jq -s` save them, or indented by `jq .`."""

    def __init__(self, name: str, skipped: Skipped) -> None:
        super().__init__(name, skipped)
        self._held_lines = self._depth = 0
        self._in_string = self._escaped = False

    def feed(self, text: str) -> list[Line]:
        at = 0
        parsed: list[Line] = []
        while at < len(text):
            if not self._size:
                at = self._read_whole_objects(text, at, parsed)
            end = self._end_of_value(text, at)
            self._hold(text[at:end])
            self._held_lines += text.count("\n", at, end)
            if end is None:
                break
            parsed += self.close()
            at = end
        return parsed

    def close(self) -> list[Line]:
        parsed = self._parse([self._take()])
        self.lines += self._held_lines
        self._held_lines = self._depth = 0
        return parsed

    def _read_whole_objects(self, text: str, at: int, parsed: list[Line]) -> int:
        """Add to `parsed`, and return where a value begins that is unfinished, broken or no object."""
        while between := _BETWEEN_OBJECTS.match(text, at):
            self.lines += between[0].count("\n")
            at = between.end()
            try:
                record, end = _lenient.raw_decode(text, at)
            except (ValueError, RecursionError):
                break
            if type(record) is not dict:
                break
            parsed.append((self.name, self.lines + 1, record))
            self.lines += text.count("\n", at, end)
            at = end
        return at

    def _end_of_value(self, text: str, at: int) -> int | None:
        """Where the value ends, if it does in this text. Only quotes and brackets count, so a broken one ends too."""
        at, self._escaped = at + self._escaped, False
        for found in _PUNCTUATION.finditer(text, at):
            mark = found[0]
            if mark[0] == "\\":
                self._escaped = len(mark) == 1
            elif mark == '"':
                self._in_string = not self._in_string
            elif not self._in_string:
                self._depth += (mark in "{[") - (mark in "}]")
                if self._depth <= 0:
                    return found.end()
        return None
