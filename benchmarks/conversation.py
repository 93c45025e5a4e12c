"""The viewer's CPU while a program holds a long conversation with a model."""

from collections.abc import Iterator

from benchmarks.rows import Row, compared
from benchmarks.server import server
from benchmarks.terminal import finding, unwatched, watched

_TURNS = 2_000


def viewer_cpu() -> Iterator[Row]:
    with server() as url:
        program_s = finding(unwatched("conversation", url, _TURNS), "cpu_s")
        with watched("conversation", url, _TURNS) as terminal:
            terminal.findings()
            # The app leaves the program to a session leader that it never collects, so this is the viewer's alone.
            viewer_s = terminal.usage.ru_utime + terminal.usage.ru_stime
    measure = f"The viewer's CPU for a conversation of {_TURNS:,} turns"
    yield compared(measure, viewer_s, "the program's own", program_s, " s")
