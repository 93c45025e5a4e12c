"""What is worth knowing about a call beyond its state: pure functions of the run and the time."""

from toolwatch.core.compositor import INTERRUPTED, RUNNING
from toolwatch.core.run import Call, Run

SILENT_AFTER_S = 15
REPEATED_FROM = 3


def repetition(call: Call) -> str:
    return f"same call ×{call.repeat}" if call.repeat >= REPEATED_FROM else ""


class Notes:
    """The notes on a run's calls at one moment."""

    def __init__(self, run: Run, now: float | None) -> None:
        self._now = now
        self.waiting: set[str] = set()
        """The calls that wait for a person, themselves or through a child."""
        for question in run.questions.values():
            if call := run.calls.get(question.call or ""):
                self.waiting.update(waiter.id for waiter in (call, *run.ancestors(call)))
        self._heard_from_children: dict[str, float] = {}
        for key in reversed(run.running):  # Children before their parents.
            call = run.calls[key]
            if call.parent is not None and (heard := self._heard(call)) is not None:
                self._heard_from_children[call.parent] = max(heard, self._heard_from_children.get(call.parent, heard))

    def on(self, call: Call) -> list[str]:
        """An interrupted call keeps the silence that it had when the run ended: that is why it was stuck."""
        notes = []
        now = self._now if call.state == RUNNING else call.ended if call.state == INTERRUPTED else None
        heard = self._heard(call)
        if now is not None and heard is not None and now - heard >= SILENT_AFTER_S and call.id not in self.waiting:
            notes.append(f"silent {int(now - heard)} s")
        if repeated := repetition(call):
            notes.append(repeated)
        return notes

    def _heard(self, call: Call) -> float | None:
        return None if call.heard is None else max(call.heard, self._heard_from_children.get(call.id, call.heard))
