"""The run's time totals, kept as events arrive, so that they stay exact when old calls are dropped."""

from dataclasses import dataclass, field, replace

STARTUP, MODEL, TOOLS, PERSON, OTHER = ACTIVITIES = "startup", "model", "tools", "person", "other"


@dataclass(slots=True)
class TimeTotals:
    # Tool time adds up calls that overlap. A call counts while none of its children runs.
    working: int = 0
    peak: int = 0
    tool_s: float = 0.0
    since: float | None = None
    """When `working` last changed; `None` until a tool call has had a time."""

    # In the split of the wall time, each moment belongs to one activity.
    activity: str = STARTUP
    seconds: dict[str, float] = field(default_factory=lambda: dict.fromkeys(ACTIVITIES, 0.0))
    counted_s: float = 0.0
    """How much of the wall time is in `seconds`. The rest belongs to `activity`."""

    def copy(self) -> "TimeTotals":
        return replace(self, seconds=self.seconds.copy())

    def change_working(self, change: int, now: float | None) -> None:
        if now is not None:
            if self.since is None:
                self.since = now
            elif now > self.since:
                self.tool_s += self.working * (now - self.since)
                self.since = now
        self.working += change
        if self.working > self.peak:
            self.peak = self.working

    def switch(self, activity: str, wall_s: float) -> None:
        """From `wall_s` seconds into the run, the time goes to `activity`."""
        if wall_s > self.counted_s:
            self.seconds[self.activity] += wall_s - self.counted_s
            self.counted_s = wall_s
        self.activity = activity

    def explain(self, other_s_before: float, activity: str) -> float:
        """Move the `OTHER` time since an earlier reading to `activity`, and return how much that was.

        Only the next request shows that a pause was the wait before a retry, or a batch of inferred calls.
        """
        return self.move(self.seconds[OTHER] - other_s_before, OTHER, activity)

    def move(self, seconds: float, source: str, target: str) -> float:
        if seconds <= 0.0:
            return 0.0
        moved = min(seconds, self.seconds[source])
        self.seconds[source] -= moved
        self.seconds[target] += moved
        return moved
