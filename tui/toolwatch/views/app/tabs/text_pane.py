"""What the text tabs share: scrolling through a document, its raw text, and the matches of a search."""

from functools import partial
from itertools import islice

from toolwatch.values.text import uncoloured
from toolwatch.views.app.drawing.pane import ALL_THE_WAY, ScrollingPane
from toolwatch.views.app.drawing.spans import Row, Span
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.reading.document import Document, Section
from toolwatch.views.app.reading.layout import laid_out
from toolwatch.views.app.reading.pager import START, DocumentPlace, Pager
from toolwatch.views.app.reading.passages import joined
from toolwatch.views.wording import words

_MAX_LINES_COUNTED = 200
_CURRENT_MATCH: Span = ("▶", "warning")


class TextPane(ScrollingPane):
    """The pane stays where its document opens until a person scrolls. Scrolled to the end, it follows the end."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.raw = False
        self._key: object = None
        self._pager = Pager((), lambda passage: [])
        self._query = ""
        self._match: DocumentPlace | None = None
        self._scrolled = False
        self._place: DocumentPlace | None = None
        """The top row, or `None` at the end."""
        self._room = 1

    def document(self, frame: Frame, width: int) -> Document:
        raise NotImplementedError

    def pinned(self, frame: Frame, width: int) -> list[Row]:
        return []

    def clean_text(self, frame: Frame) -> str:
        """What `y` copies."""
        sections = self.document(frame, self.size.width).sections
        return uncoloured(joined(passage for section in sections for passage in section.passages))

    def toggle_raw(self) -> str:
        """Returns a message for the line of hints."""
        self.raw, self._query = not self.raw, ""  # A match is looked for again, in the other text.
        if self._place:
            self._place = DocumentPlace(self._place.section)
        self.redraw()
        return "Showing the raw text." if self.raw else "Showing the formatted text."

    def reopen(self) -> None:
        """Go back to where the document opens."""
        self._scrolled = False
        self.redraw()

    def next_match(self, step: int) -> bool:
        """Go to the next match, or with -1 to the previous one. False if there is none in this pane."""
        match = self._pager.match_after(self._match, self._query, step) if self._query else None
        if match:
            self._go_to_match(match)
            self.redraw()
        return match is not None

    def scroll_rows(self, rows: int) -> None:
        if abs(rows) == ALL_THE_WAY:
            self._place = START if rows < 0 else None
        else:
            self._place = self._pager.moved(self._place or self._last_page(), rows)
        self._scrolled = True
        self.redraw()

    def rows(self, frame: Frame, width: int, height: int) -> list[Row]:
        pinned = self.pinned(frame, width)
        room = self._room = max(height - len(pinned), 1)
        self._take(self.document(frame, width), frame, width)
        page = list(islice(self._pager.rows_from(self._place), room + 1)) if self._place else []
        if len(page) <= room:
            last_page = self._last_page()
            page = list(self._pager.rows_from(last_page))
            self._place = last_page if self._place and self._match else None  # New output must not push a match away.
        self.caption(" · ".join(self._caption(page[room][0] if len(page) > room else None)))
        return pinned + [[_CURRENT_MATCH, *row[1:]] if place == self._match else row for place, row in page[:room]]

    def _take(self, document: Document, frame: Frame, width: int) -> None:
        before, is_new = self._pager, document.key != self._key
        known = {} if is_new else {section.key: section for section in before.sections}
        sections = [_reused(section, known.get(section.key)) for section in document.sections]
        pager = self._pager = Pager(sections, partial(laid_out, width=width, palette=frame.palette, query=frame.query))
        if is_new:
            self._key, self._scrolled, self._query, self._match = document.key, False, "", None
        self._place, self._match = pager.carried_over(self._place, before), pager.carried_over(self._match, before)
        if frame.query != self._query:
            self._query, self._match = frame.query, None
            if frame.query and (match := pager.match_after(None, frame.query, 1)):
                self._go_to_match(match)
        if not self._scrolled:
            self._place = self._opening(document)

    def _opening(self, document: Document) -> DocumentPlace | None:
        start = self._pager.start_of(document.opens_at)
        return self._pager.moved(DocumentPlace(start.section + 1), -self._room) if start and document.growing else start

    def _go_to_match(self, match: DocumentPlace) -> None:
        self._match, self._scrolled = match, True
        self._place = self._pager.moved(match, -(self._room // 3))

    def _last_page(self) -> DocumentPlace:
        return self._pager.moved(self._pager.end, -self._room)

    def _caption(self, first_below: DocumentPlace | None) -> list[str]:
        parts = ["raw"] if self.raw else []
        if first_below:
            count = self._pager.lines_from(first_below, _MAX_LINES_COUNTED)
            many = count > _MAX_LINES_COUNTED
            parts.append(f"↓ {_MAX_LINES_COUNTED}+ more lines" if many else f"↓ {words.counted(count, 'more line')}")
        return parts


def _reused(section: Section, known: Section | None) -> Section:
    return known if known and known.same_as(section) else section
