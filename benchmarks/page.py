"""Writing the HTML report, and opening it in Chromium. The browser's start counts in both of its times."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter, process_time

from benchmarks.rows import Row, compared, medians
from tests.support.browser import CHROMIUM, take_picture
from tests.support.cases import cases
from tests.support.pages import page_of

_CALLS = 1_000
_RESULT = "A line of what the tool found, forty long\n" * 50


def writing_and_opening() -> Iterator[Row]:
    """Each call has a result of 2 kB, two model requests and a conversation of its own."""
    large, small = (partial(page_of, *cases(range(count), result=_RESULT)) for count in (_CALLS, _CALLS // 10))
    cpu = medians({"large": partial(_seconds, process_time, large), "small": partial(_seconds, process_time, small)}, 3)
    yield compared(f"CPU to make the page of {_CALLS:,} calls", cpu["large"], "a tenth of that", cpu["small"], " s")
    pages = {"large": large(), "empty": page_of()}
    yield compared("The size of that page", len(pages["large"]) / 1e6, "a tenth of that", len(small()) / 1e6, " MB")
    if not CHROMIUM:
        yield Row("Opening it", "not measured: chromium is not on PATH", "", "")
        return
    with tempfile.TemporaryDirectory() as folder:
        for name, page in pages.items():
            Path(folder, f"{name}.html").write_text(page, "utf-8")
        picture = Path(folder, "page.png")
        jobs = {name: partial(take_picture, Path(folder, f"{name}.html").as_uri(), picture) for name in pages}
        wall = medians({name: partial(_seconds, perf_counter, job) for name, job in jobs.items()})
    measure = f"Chromium from its start to the drawn page of {_CALLS:,} calls"
    yield compared(measure, wall["large"], "an empty report", wall["empty"], " s")


def _seconds(clock: Callable[[], float], job: Callable[[], object]) -> float:
    start = clock()
    job()
    return clock() - start
