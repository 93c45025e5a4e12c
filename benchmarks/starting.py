"""How much later a program starts."""

from collections.abc import Iterator

from benchmarks.rows import Row, medians
from benchmarks.terminal import Terminal, finding, unwatched, watched


def starts() -> Iterator[Row]:
    first = medians(
        {"ours": lambda: _first_line(watched("first_line")), "bare": lambda: _first_line(unwatched("first_line"))}, 15
    )
    yield _later("From the command to the program's first line", first)
    child = medians(
        {
            "ours": lambda: finding(watched("children"), "child_ms"),
            "bare": lambda: finding(unwatched("children"), "child_ms"),
        }
    )
    yield _later("A further Python child, from start to exit", child)


def _first_line(terminal: Terminal) -> float:
    return (finding(terminal, "first_line_at") - terminal.started) * 1000


def _later(measure: str, ms: dict[str, float]) -> Row:
    return Row(measure, f"{ms['ours']:.0f} ms", f"unwatched, {ms['bare']:.0f} ms", f"{ms['ours'] - ms['bare']:+.0f} ms")
