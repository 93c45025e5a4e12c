"""The viewer's CPU while a program holds a long conversation with a model."""

from collections.abc import Iterator

from benchmarks.rows import Row, compared
from benchmarks.server import server
from benchmarks.terminal import watched

_TURNS = 2_000


def viewer_cpu() -> Iterator[Row]:
    with server() as url, watched("conversation", url, _TURNS) as terminal:
        program_s = terminal.findings()["cpu_s"]
        viewer_s = terminal.usage.ru_utime + terminal.usage.ru_stime - program_s
    measure = f"The viewer's CPU for a conversation of {_TURNS:,} turns"
    yield compared(measure, viewer_s, "the program's own", program_s, " s")
