"""Ids for calls, unique in a run."""

import itertools
import re
import threading


class _Ids:
    """Keeps a framework's id where it is new to the run, and makes one up where it is missing or reused."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.reset()

    def reset(self) -> None:
        self._given: set[str] = set()
        self._made = 0

    def take(self, wanted: str | None) -> str:
        with self._lock:
            if wanted and wanted not in self._given:
                like_ours = re.fullmatch(r"call_([1-9][0-9]{0,17})", wanted)
                if not like_ours or int(like_ours[1]) > self._made:
                    self._given.add(wanted)
                    return wanted
            self._made = next(n for n in itertools.count(self._made + 1) if f"call_{n}" not in self._given)
            return f"call_{self._made}"


ids = _Ids()
