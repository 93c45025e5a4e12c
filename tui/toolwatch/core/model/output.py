"""The held lines of one call, or of the console."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from toolwatch.protocol.payloads import OutputMetadata
from toolwatch.values.text import safe_line_after, uncoloured

_CHUNK = 32


class StderrLine(str):
    """A line that was written to standard error."""

    __slots__ = ()


class DeliveredLine(str):
    """A line that has also reached the user's own file or pipe."""

    __slots__ = ()


class _DeliveredStderrLine(DeliveredLine, StderrLine):
    __slots__ = ()


def line_type(metadata: OutputMetadata) -> type[str]:
    """The class that holds the lines of an event. A subclass of `str` marks a line without a field for it."""
    if metadata.get("stream") == "stderr":
        return _DeliveredStderrLine if metadata.get("delivered") else StderrLine
    return DeliveredLine if metadata.get("delivered") else str


@dataclass(slots=True)
class Output:
    """A window on the end of a stream, as safe text. Only the fold changes it, after copying it.

    Lines lie in full chunks and a short tail, so a copy is cheap however many are held. A dropped line is let go,
    and leaves `size`, with its chunk.
    """

    chunks: list[tuple[str, ...]] = field(default_factory=list)
    tail: list[str] = field(default_factory=list)
    dropped: int = 0
    freed: int = 0
    """How many of the dropped lines have left `chunks`."""
    count: int = 0
    size: int = 0
    open_ended: bool = False
    """The last line ended in a carriage return: the next one replaces it."""
    carried: str = ""
    """The colour codes that are still in force after the last line."""

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[str]:
        return islice(chain(chain.from_iterable(self.chunks), self.tail), self.dropped - self.freed, None)

    def __getitem__(self, index: int) -> str:
        chunk, at = divmod(range(self.count)[index] + self.dropped - self.freed, _CHUNK)
        return self.chunks[chunk][at] if chunk < len(self.chunks) else self.tail[at]

    @property
    def total(self) -> int:
        """The lines written so far, held or not."""
        return self.count + self.dropped

    def last(self, count: int) -> Iterator[str]:
        return map(self.__getitem__, range(max(self.count - count, 0), self.count))

    def plain_lines(self, last: int | None = None) -> list[str]:
        return [str(uncoloured(line)) for line in (self if last is None else self.last(last))]

    def copy(self) -> "Output":
        return Output(
            self.chunks.copy(),
            self.tail.copy(),
            self.dropped,
            self.freed,
            self.count,
            self.size,
            self.open_ended,
            self.carried,
        )

    def add(self, text: str, marked: type[str], max_lines: int, max_chars: int) -> None:
        """Add the whole lines of `text`."""
        raws = text.removesuffix("\n").split("\n")
        for number, raw in enumerate(raws, 1):
            if raw.isprintable() and 0 < len(raw) <= max_chars and not (self.open_ended or self.carried):
                self._append(marked(raw), max_lines)  # The usual line has nothing to be made safe.
                continue
            unended = number == len(raws) and not text.endswith("\n")
            line, self.carried = safe_line_after(self.carried, raw)
            if not uncoloured(line) and (self.open_ended or unended):
                self.open_ended &= unended
                continue
            if self.open_ended:
                self.size -= str.__sizeof__(self.tail.pop())
                self.count -= 1
            if len(line) > max_chars:
                line = "…" + line[len(line) - max_chars + 1 :]
            self._append(marked(line), max_lines)
            self.open_ended = unended and raw[-1:] == "\r"

    def keep_last(self, keep: int) -> None:
        """Drop all but `keep` lines, and let go of them at once."""
        lines = list(self.last(keep))
        self.dropped = self.freed = self.total - len(lines)
        self.chunks, self.tail, self.count, self.size = [], [], 0, 0
        for line in lines:
            self._append(line, keep)
        self.open_ended &= keep > 0

    def _append(self, line: str, max_lines: int) -> None:
        if len(self.tail) == _CHUNK:
            self.chunks.append(tuple(self.tail))
            self.tail = []
            if self.dropped - self.freed >= _CHUNK:
                self.size -= sum(map(str.__sizeof__, self.chunks.pop(0)))
                self.freed += _CHUNK
        self.tail.append(line)
        self.size += str.__sizeof__(line)
        if self.count < max_lines:
            self.count += 1
        else:
            self.dropped += 1
