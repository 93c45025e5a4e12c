"""Moving through a document by rows, laying out only the passages that are passed."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from toolwatch.views.app.drawing.spans import Row
from toolwatch.views.app.reading.document import Section
from toolwatch.views.app.reading.layout import has_match, is_marked
from toolwatch.views.app.reading.passages import Passage


class DocumentPlace(NamedTuple):
    """A row, by indices. Places sort in reading order."""

    section: int
    passage: int = 0
    row: int = 0


START = DocumentPlace(0)


class Pager:
    def __init__(self, sections: Sequence[Section], lay_out: Callable[[Passage], list[Row]]) -> None:
        self.sections, self._lay_out = sections, lay_out
        self.end = DocumentPlace(len(sections))

    def start_of(self, key: Hashable) -> DocumentPlace | None:
        return next((DocumentPlace(index) for index, section in enumerate(self.sections) if section.key == key), None)

    def carried_over(self, place: DocumentPlace | None, before: "Pager") -> DocumentPlace | None:
        """Where a place in an earlier version of the document is now; the start if its section has gone."""
        if place is None or place.section >= len(before.sections):
            return None
        old = before.sections[place.section]
        if (start := self.start_of(old.key)) is None:
            return START
        passage = place.passage - (self.sections[start.section].dropped - old.dropped)
        return DocumentPlace(start.section, passage, place.row) if passage >= 0 else start

    def rows_from(self, place: DocumentPlace) -> Iterator[tuple[DocumentPlace, Row]]:
        for at, passage in self._passages(place, 1):
            for index, row in enumerate(self._lay_out(passage)):
                if (here := at._replace(row=index)) >= place:
                    yield here, row

    def moved(self, place: DocumentPlace, rows: int) -> DocumentPlace:
        """The place so many rows further down, or up if negative, as far as the document goes."""
        if rows >= 0:
            return next((at for at, _ in islice(self.rows_from(place), rows, None)), self.end)
        return next(islice(self._places_before(place), -rows - 1, None), START)

    def lines_from(self, place: DocumentPlace, at_most: int) -> int:
        """About how many lines there are from `place` on, before wrapping. It stops counting past `at_most`."""
        lines = 0
        for at, passage in self._passages(place, 1):
            lines += max(passage.text.count("\n") + 1 - (place.row if at[:2] == place[:2] else 0), 1)
            if lines > at_most:
                break
        return lines

    def match_after(self, place: DocumentPlace | None, query: str, step: int) -> DocumentPlace | None:
        """The next row with a match, or with a `step` of -1 the previous one. With no place, the first or the last."""
        for at, passage in self._passages(place or (START if step > 0 else self.end), step, skip_repeats=True):
            if has_match(passage, query):
                marked = [at._replace(row=index) for index, row in enumerate(self._lay_out(passage)) if is_marked(row)]
                for found in marked[::step]:
                    if place is None or (found > place if step > 0 else found < place):
                        return found
        return None

    def _places_before(self, place: DocumentPlace) -> Iterator[DocumentPlace]:
        for at, passage in self._passages(place, -1):
            for index in reversed(range(len(self._lay_out(passage)))):
                if (here := at._replace(row=index)) < place:
                    yield here

    def _passages(
        self, place: DocumentPlace, step: int, skip_repeats: bool = False
    ) -> Iterator[tuple[DocumentPlace, Passage]]:
        """From the passage at `place`, forwards or backwards."""
        for section in _indices(place.section, len(self.sections), step):
            if skip_repeats and self.sections[section].repeat:
                continue
            passages = self.sections[section].passages
            if step > 0:  # Asking for the length would make all of a section's passages.
                indices: Iterable[int] = count(place.passage if section == place.section else 0)
            else:
                indices = _indices(place.passage if section == place.section else len(passages), len(passages), step)
            for index in indices:
                try:
                    passage = passages[index]
                except IndexError:
                    break
                yield DocumentPlace(section, index), passage


def _indices(first: int, length: int, step: int) -> range:
    return range(first, length) if step > 0 else range(min(first, length - 1), -1, -1)
