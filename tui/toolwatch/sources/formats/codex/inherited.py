"""A fork's or a sub-agent's rollout begins with a copy of its parent's lines. They are the parent's work and cost."""

import re

from toolwatch.sources.formats.format_reader import Record

_COPIED_WITHIN_S = 1.0
_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7.*")


class InheritedLines:
    """Newer versions say at which line the copy ends.

    In older ones it begins with the parent's header, right after the session's own. It ends at a turn whose id is
    younger than the session's, or else at the first pause, because the copy is written in one go.
    """

    def __init__(self) -> None:
        self._session = ""
        self._first_own_ordinal: object = None
        self._after_header = self._copying = False
        self._latest: float | None = None

    def includes(self, record: Record, time: float | None) -> bool:
        """Each record must be given once, in order."""
        item, ordinal, is_header = record["payload"], record.get("ordinal"), record["type"] == "session_meta"
        paused = time is None or self._latest is None or time - self._latest > _COPIED_WITHIN_S
        if isinstance(ordinal, int) and isinstance(self._first_own_ordinal, int):
            self._copying = 0 < ordinal < self._first_own_ordinal
        elif self._copying:
            self._copying = not paused and not self._is_own_turn(str(item.get("turn_id")))
        else:
            self._copying = is_header and self._after_header and not paused
        self._latest, self._after_header = time, is_header
        if is_header and not self._copying:
            self._session, self._first_own_ordinal = str(item.get("id")), item.get("subagent_history_start_ordinal")
        return self._copying

    def _is_own_turn(self, turn: str) -> bool:
        return all(map(_TIME_ORDERED_ID.match, (turn, self._session))) and turn > self._session
