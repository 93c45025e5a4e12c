"""A run of many conversations. Ten times as many should take ten times the CPU at most."""

from collections.abc import Callable, Iterator
from functools import partial
from time import process_time

from benchmarks.rows import Row, compared, medians
from toolwatch import Run, StreamEvent, StreamEventType, fold
from toolwatch.core.analysis.conversations import conversations, most_notable
from toolwatch.core.analysis.diff.comparison import compare
from toolwatch.core.model.run import UNLIMITED
from toolwatch.views.reports.diff import diff_lines

_CASES = 10_000


def tenfold() -> Iterator[Row]:
    large, small = _jobs(_CASES), _jobs(_CASES // 10)
    for name in large:
        ms = medians({"large": partial(_cpu_ms, large[name]), "small": partial(_cpu_ms, small[name])}, rounds=3)
        yield compared(f"{name} {_CASES:,} conversations", ms["large"], "a tenth of that", ms["small"], " ms")


def _jobs(count: int) -> dict[str, Callable[[], object]]:
    events = [event for n in range(count) for event in _case(n, "kind")]
    run = fold(Run(UNLIMITED), events)
    edited = fold(Run(UNLIMITED), [event for n in reversed(range(count)) for event in _case(n, "strict")])
    assert len(conversations(run)) == len(compare(run, edited).changes) == count
    return {
        "Folding": lambda: fold(Run(UNLIMITED), events),
        "Listing and sorting": lambda: most_notable(conversations(run)),
        "`diff`, with every task edited, of": lambda: list(diff_lines(compare(run, edited), "a", "b")),
    }


def _case(n: int, manner: str) -> list[StreamEvent]:
    message = {"role": "user", "parts": [{"type": "text", "text": f"Be {manner} about order {n}"}]}
    request = {"request_id": str(n)}
    return [
        StreamEvent(StreamEventType.MODEL_REQUEST_START, n, metadata=request | {"model": "m", "messages": [message]}),
        StreamEvent(StreamEventType.MODEL_DELTA, n, "Approved", metadata=request),
        StreamEvent(StreamEventType.MODEL_REQUEST_END, n + 1, metadata=request | {"input_tokens": n}),
    ]


def _cpu_ms(job: Callable[[], object]) -> float:
    start = process_time()
    job()
    return (process_time() - start) * 1000
