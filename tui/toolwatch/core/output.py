"""The held lines of one call, or of the console."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from toolwatch.core.text import safe_line_after, uncoloured

_CHUNK = 32
_LINE_OVERHEAD = 64  # What Python spends on a string beside its characters, so that tiny lines count too.


class StderrLine(str):
    """A line that was written to standard error."""

    __slots__ = ()


@dataclass(slots=True)
class Output:
    """A window on the end of a stream, as safe text. Only the fold changes one, and only a copy of its own.

    Lines lie in full chunks and a short tail, so a copy, or adding a line, costs the same however many are held.
    """

    chunks: tuple[tuple[str, ...], ...] = ()
    tail: tuple[str, ...] = ()
    dropped: int = 0
    count: int = 0
    size: int = 0
    open_ended: bool = False
    """The last line ended in a carriage return: the next one replaces it."""
    carried: str = ""

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[str]:
        return islice(chain(chain.from_iterable(self.chunks), self.tail), self.dropped % _CHUNK, None)

    def __getitem__(self, index: int) -> str:
        chunk, at = divmod(range(self.count)[index] + self.dropped % _CHUNK, _CHUNK)
        return self.chunks[chunk][at] if chunk < len(self.chunks) else self.tail[at]

    def plain_lines(self) -> list[str]:
        return [str(uncoloured(line)) for line in self]

    def copy(self) -> "Output":
        return Output(self.chunks, self.tail, self.dropped, self.count, self.size, self.open_ended, self.carried)

    def add(self, text: str, stderr: bool, max_lines: int, max_chars: int) -> None:
        """Add the whole lines of `text`."""
        line = text.removesuffix("\n")
        if not (self.open_ended or self.carried) and len(line) <= max_chars and line.isprintable():
            self._append(StderrLine(line) if stderr else line, max_lines)
            return
        raws = line.split("\n")
        for number, raw in enumerate(raws, 1):
            unended = number == len(raws) and not text.endswith("\n")
            line, self.carried = safe_line_after(self.carried, raw)
            if not uncoloured(line) and (self.open_ended or unended):
                self.open_ended &= unended
                continue
            if self.open_ended:
                self.size -= len(self.tail[-1]) + _LINE_OVERHEAD
                self.tail, self.count = self.tail[:-1], self.count - 1
            if len(line) > max_chars:
                line = "…" + line[len(line) - max_chars + 1 :]
            self._append(StderrLine(line) if stderr else line, max_lines)
            self.open_ended = unended and raw[-1:] == "\r"

    def keep_last(self, keep: int) -> None:
        """Drop all but `keep` lines, and let go even of those that share a chunk with a held one."""
        while self.count > keep:
            self._drop_first()
        part = self.dropped % _CHUNK
        if self.chunks:
            self.chunks = (("",) * part + self.chunks[0][part:], *self.chunks[1:])
        else:
            self.tail = ("",) * part + self.tail[part:]
        self.open_ended &= keep > 0

    def _append(self, line: str, max_lines: int) -> None:
        if len(self.tail) == _CHUNK:
            self.chunks += (self.tail,)
            self.tail = ()
        self.tail += (line,)
        self.count += 1
        self.size += len(line) + _LINE_OVERHEAD
        if self.count > max_lines:
            self._drop_first()

    def _drop_first(self) -> None:
        at = self.dropped % _CHUNK
        self.size -= len((self.chunks[0] if self.chunks else self.tail)[at]) + _LINE_OVERHEAD
        self.dropped += 1
        self.count -= 1
        if at == _CHUNK - 1:
            self.chunks, self.tail = self.chunks[1:], self.tail if self.chunks else ()
