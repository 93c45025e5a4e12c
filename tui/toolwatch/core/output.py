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
    """An immutable window on the end of a stream, as safe text.

    Lines lie in full chunks and a short tail, so adding one costs the same however many are held.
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

    def plus(self, text: str, stderr: bool, max_lines: int, max_chars: int) -> "Output":
        """With the whole lines of `text` added."""
        line = text.removesuffix("\n")
        if not (self.open_ended or self.carried) and len(line) <= max_chars and line.isprintable():
            output = self._with(StderrLine(line) if stderr else line)
        else:
            output = self._with_raw(text, stderr, max_lines, max_chars)
        return output if output.count <= max_lines else output.last(max_lines)

    def last(self, keep: int) -> "Output":
        """With only the last `keep` lines."""
        cut = self.count - keep
        if cut <= 0:
            return self
        freed = sum(map(len, islice(self, cut))) + cut * _LINE_OVERHEAD
        whole_chunks, part = divmod(self.dropped % _CHUNK + cut, _CHUNK)
        chunks, tail = self.chunks[whole_chunks:], self.tail
        if cut > 1:  # Memory is being reclaimed: let go of the cut lines that share a chunk with held ones.
            if chunks:
                chunks = (("",) * part + chunks[0][part:], *chunks[1:])
            else:
                tail = ("",) * part + tail[part:]
        open_ended = self.open_ended and keep > 0
        return Output(chunks, tail, self.dropped + cut, keep, self.size - freed, open_ended, self.carried)

    def _with(self, line: str) -> "Output":
        chunks, tail = self.chunks, self.tail
        if len(tail) == _CHUNK:
            chunks, tail = (*chunks, tail), ()
        return Output(chunks, tail + (line,), self.dropped, self.count + 1, self.size + len(line) + _LINE_OVERHEAD)  # noqa: RUF005

    def _with_raw(self, text: str, stderr: bool, max_lines: int, max_chars: int) -> "Output":
        output = self
        raws = text.removesuffix("\n").split("\n")
        for number, raw in enumerate(raws, 1):
            unended = number == len(raws) and not text.endswith("\n")
            line, carried = safe_line_after(output.carried, raw)
            says_nothing = not uncoloured(line)
            if says_nothing and (output.open_ended or unended):
                output = output._then(output.open_ended and unended, carried)
                continue
            if output.open_ended:
                size = output.size - len(output.tail[-1]) - _LINE_OVERHEAD
                output = Output(output.chunks, output.tail[:-1], output.dropped, output.count - 1, size)
            if len(line) > max_chars:
                line = "…" + line[len(line) - max_chars + 1 :]
            output = output._with(StderrLine(line) if stderr else line)._then(unended and raw[-1:] == "\r", carried)
            if output.count > 2 * max_lines:
                output = output.last(max_lines)
        return output

    def _then(self, open_ended: bool, carried: str) -> "Output":
        if open_ended == self.open_ended and carried == self.carried:
            return self
        return Output(self.chunks, self.tail, self.dropped, self.count, self.size, open_ended, carried)
