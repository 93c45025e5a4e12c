"""When to ask for the stack of a call that has gone silent."""

from toolwatch.core.analysis.notes import Notes
from toolwatch.core.model.run import Run

MOST_AT_ONCE = 20
_LOOK_EVERY_S = 0.5
_ASK_AGAIN_AFTER_S = 30.0


class Silences:
    def __init__(self) -> None:
        self._looked_at = 0.0
        self._asked_at: dict[str, float] = {}

    def needing_a_stack(self, run: Run, now: float | None) -> list[str]:
        if now is None or now - self._looked_at < _LOOK_EVERY_S:
            return []
        self._looked_at, notes = now, Notes(run, now)
        silent = [key for key in run.running if notes.silent_for(run.calls[key]) and not run.calls[key].request]
        self._asked_at = {key: self._asked_at[key] for key in silent if key in self._asked_at}
        due = [key for key in silent if key not in self._asked_at or now - self._asked_at[key] >= _ASK_AGAIN_AFTER_S]
        self._asked_at.update(dict.fromkeys(due[:MOST_AT_ONCE], now))
        return due[:MOST_AT_ONCE]
