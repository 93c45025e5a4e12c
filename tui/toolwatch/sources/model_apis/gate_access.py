"""What the reader of one process's traffic needs to take its requests through the run's gate."""

from collections.abc import Callable
from typing import NamedTuple

from toolwatch.gate.gate import Gate
from toolwatch.gate.policy import FinishedExchange
from toolwatch.protocol.controls import Verdict


class GateAccess(NamedTuple):
    gate: Gate
    send_verdict: Callable[[Verdict], None] = lambda verdict: None
    """The way back to whoever asked. It is called in any thread, even before `read` returns, and must not block."""
    id_in_run: Callable[[str], str] = lambda own_id: own_id
    keep_exchange: Callable[[FinishedExchange], None] = lambda exchange: None
