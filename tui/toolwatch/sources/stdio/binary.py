"""Keeping binary output, such as an image written to standard output, off the screen and out of the history."""

import re
from collections.abc import Hashable

NOTE = "… binary output not shown\n"

_NOT_TEXT = r"[\x00-\x06\x10-\x1a\x1c-\x1f\x80-\x9f\udc80-\udcff\ufffd]"
_ANY = re.compile(_NOT_TEXT)
_FIRST_TO_LAST = re.compile(f"{_NOT_TEXT}(.*{_NOT_TEXT})?", re.DOTALL)
_SAMPLE_CHARS = 1_000
_FEWEST_SIGNS = 16


class BinaryFilter:
    """Text with a few bytes that could not be decoded, or with a NUL between its words, is still text."""

    def __init__(self) -> None:
        self._in_binary: set[Hashable] = set()

    def readable(self, writer: Hashable, text: str) -> str:
        """The text, with one note in place of the lines that a stretch of binary data covers."""
        goes_on = writer in self._in_binary
        sample = text[:: len(text) // _SAMPLE_CHARS + 1]
        signs = len(_ANY.findall(sample))
        is_binary = signs >= (1 if goes_on else _FEWEST_SIGNS) and signs * 8 >= len(sample)
        if not (is_binary and (stretch := _FIRST_TO_LAST.search(text))):
            if text.endswith("\n"):
                self._in_binary.discard(writer)
            return text
        self._in_binary.add(writer)
        before = "" if goes_on else text[: text.rfind("\n", 0, stretch.start()) + 1] + NOTE
        return before + text[stretch.end() :].partition("\n")[2]
