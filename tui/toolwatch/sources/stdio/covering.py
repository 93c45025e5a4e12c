"""Covering known secrets in what a program draws on the real terminal, without moving anything else."""

import re
from collections.abc import Callable

Cover = Callable[[str, bool], str]
"""`Intake.cover_secrets`."""

_CONTROL_CODE = re.compile(r"(\x1b\[[0-?]*[ -/]*[@-~]?|\x1b[ -/]*[0-~]?)")
_CONTEXT_CHARS = 2_000


class DrawingCover:
    """Nothing is held back, since a typed key must show at once.

    So a secret that is drawn in several pieces is covered from the piece in which it can be recognised.
    """

    def __init__(self, cover: Cover) -> None:
        self._cover = cover
        self._before = ""

    def covered(self, piece: str) -> str:
        """The piece with a `*` for each character of a secret. Control codes stay, even inside a secret."""
        start, text = len(self._before), self._before + piece
        self._before = text[-_CONTEXT_CHARS:]
        parts = _CONTROL_CODE.split(text)
        visible = self._cover("".join(parts[::2]), True)
        at = 0
        for index in range(0, len(parts), 2):
            end = at + len(parts[index])
            parts[index], at = visible[at:end], end
        return "".join(parts)[start:]
