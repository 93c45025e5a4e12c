"""What a text pane shows: sections, each of which is turned into passages only when it comes into sight."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Protocol

from toolwatch.core.model.output import Output, StderrLine
from toolwatch.views.app.reading.passages import Passage, lines_of
from toolwatch.views.wording import run_words, words


class Passages(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Passage: ...
    def __iter__(self) -> Iterator[Passage]: ...


class Section:
    """The passages that `build(*arguments)` gives. A pane keeps them from frame to frame while the arguments are equal.

    `key` is unique in its document, and keeps a reader's place when sections above come and go. `dropped` does the
    same for passages that have gone from the section's start. A search does not stop in a section that is a `repeat`
    of what another row holds.
    """

    def __init__(
        self,
        key: Hashable,
        build: Callable[..., Passages | Iterator[Passage]],
        *arguments: Any,
        dropped: int = 0,
        repeat: bool = False,
    ) -> None:
        self.key, self.dropped, self.repeat = key, dropped, repeat
        self._build, self._arguments = build, arguments

    @cached_property
    def passages(self) -> Passages:
        """Passages from a generator are made only as far as they are read."""
        built = self._build(*self._arguments)
        return _LazyPassages(built) if isinstance(built, Iterator) else built

    def same_as(self, other: "Section") -> bool:
        return (self._build, self._arguments, self.dropped) == (other._build, other._arguments, other.dropped)


class Document(NamedTuple):
    key: object
    """The scroll position is reset when this changes."""
    sections: Sequence[Section] = ()
    opens_at: Hashable = None
    """The key of the section that is at the top until the reader scrolls. With none, the pane follows the end."""
    growing: bool = False
    """That section is still being written, so the pane keeps its end in view."""


def hint(text: str) -> Document:
    """What an empty pane says."""
    return Document(None, [Section("hint", lines_of, text, "muted")])


def output_section(output: Output) -> Section:
    return Section("output", _OutputPassages, output, dropped=output.dropped)


def dropped_section(output: Output, shed: int = 0) -> Section:
    return Section("dropped", _dropped_note, output.dropped, shed)


def _dropped_note(dropped: int, shed: int) -> list[Passage]:
    notes = []
    if dropped:
        notes.append(f"{words.counted(dropped, 'earlier line')} no longer held")
    if shed:
        notes.append(run_words.shed(shed))
    return lines_of(f"… {'; '.join(notes)}", "warning") if notes else []


class _LazyPassages:
    def __init__(self, rest: Iterator[Passage]) -> None:
        self._made: list[Passage] = []
        self._rest = rest

    def __len__(self) -> int:
        self._made += self._rest
        return len(self._made)

    def __getitem__(self, index: int) -> Passage:
        self._made += islice(self._rest, max(index + 1 - len(self._made), 0))
        return self._made[index]

    def __iter__(self) -> Iterator[Passage]:
        self._made += self._rest
        return iter(self._made)


class _OutputPassages:
    """A long output is not copied to be shown."""

    def __init__(self, output: Output) -> None:
        self._output = output

    def __len__(self) -> int:
        return len(self._output)

    def __getitem__(self, index: int) -> Passage:
        return _passage(self._output[index])

    def __iter__(self) -> Iterator[Passage]:
        return map(_passage, self._output)


def _passage(line: str) -> Passage:
    return Passage(line, "warning", "stderr") if isinstance(line, StderrLine) else Passage(line)
