"""How long a request waits for the gate's verdict."""

from collections.abc import Iterator

from benchmarks.rows import Row, compared, medians
from benchmarks.server import server
from benchmarks.terminal import TOOLWATCH, Terminal, finding

_LIMITS = "--max-cost", 1000, "--price", "m=1,1", "--max-repeats", 1000


def wait_for_verdict() -> Iterator[Row]:
    def median_ms(*options: object) -> float:
        program = "-m", "benchmarks.programs.gated_request", url
        return finding(Terminal(TOOLWATCH, "run", "--exit-when-done", *options, *program), "before_sending_ms")

    with server() as url:
        ms = medians({"on": lambda: median_ms(*_LIMITS), "off": median_ms}, rounds=3)
    measure = "Median wait of a request at the gate"
    yield compared(measure, ms["on"] - ms["off"], "its time in the HTTP client before sending", ms["off"], " ms")
