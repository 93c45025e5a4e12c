"""What `--proxy` adds to a stream, beside the direct connection."""

import os
import sys
from collections.abc import Iterator
from unittest.mock import patch

from benchmarks.rows import Row, compared, medians
from benchmarks.server import server
from benchmarks.terminal import TOOLWATCH, Terminal, finding
from toolwatch.sources.proxy.entrance import PROVIDERS


def first_token() -> Iterator[Row]:
    yield _beside_direct("Median time to the first token through --proxy", "first_token_ms", streams=1, rounds=100)


def many_streams() -> Iterator[Row]:
    measure = "Slowest of 100 streams at once through --proxy, each 50 tokens in a second"
    yield _beside_direct(measure, "slowest_ms", streams=100, rounds=1)


def _beside_direct(measure: str, name: str, streams: int, rounds: int) -> Row:
    program = sys.executable, "-m", "benchmarks.programs.socket_streams", streams, rounds
    with server() as url, patch.dict(os.environ, dict.fromkeys(PROVIDERS, url)):
        contenders = {
            "proxy": lambda: finding(Terminal(TOOLWATCH, "run", "--exit-when-done", "--proxy", *program), name),
            "direct": lambda: finding(Terminal(*program), name),
        }
        ms = medians(contenders, rounds=3)
    return compared(measure, ms["proxy"], "the direct connection", ms["direct"], " ms")
