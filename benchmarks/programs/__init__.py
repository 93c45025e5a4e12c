"""The programs that the benchmarks watch. Each leaves what it has measured, and what work it has done, in a file."""

from time import process_time, sleep

TYPE_CHECKING = False  # `first_line` measures a start, so this file imports next to nothing.
if TYPE_CHECKING:
    from collections.abc import Callable

SETTLE_S = 1.5


def leave(work: dict[str, int], **findings: float) -> None:
    """`work` is what the recording must hold: events by type, `lines` of output and the model's `characters`."""
    import json

    with open("findings.json", "w") as file:
        json.dump({"work": work, **findings}, file)


def cpu_us_each(count: int, work: "Callable[[], object]") -> float:
    """The CPU time of all this process's threads, for each of the `count` things that `work` does."""
    sleep(SETTLE_S)  # The viewer has loaded by then.
    before = process_time()
    work()
    return (process_time() - before) / count * 1e6
