"""Ids for calls, unique in a process. The viewer keeps those of different processes apart."""

import itertools

_REMEMBERED = 50_000


class Ids:
    """Keeps a framework's id where it is known to be new, and makes one up where it is missing or may be reused."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._given: dict[str, object] = {}
        self._numbers = itertools.count(1)
        self._last_number = 0

    def take(self, wanted: str | None) -> str:
        if wanted and len(self._given) < _REMEMBERED and not self._was_made_up(wanted):
            claim = object()
            if self._given.setdefault(wanted, claim) is claim:
                return wanted
        while True:
            self._last_number = number = next(self._numbers)
            if (made_up := f"call_{number}") not in self._given:
                return made_up

    def _was_made_up(self, wanted: str) -> bool:
        number = wanted.removeprefix("call_")
        return number != wanted and len(number) < 19 and number.isdecimal() and 0 < int(number) <= self._last_number


ids = Ids()
