import tracemalloc

import pytest

from tests.support.events import done, failed, message, printed, progress, replied, requested, said, start, wrote
from toolwatch import Run
from toolwatch.core.fold.fold import fold_checked
from toolwatch.core.model.run import Limits

BUDGET = 2**20


def dicts(n):
    return [{"id": n, "name": f"row {row}"} for row in range(200)]


@pytest.mark.parametrize(
    "events_of",
    [
        lambda key: [start(key, rows=dicts(key)), done(key, dicts(key))],
        lambda key: [start(key), done(key, key + "😀" * 50_000)],
        lambda key: [start(key), failed(key, key + "e" * 20_000, traceback=key + "t" * 20_000)],
        lambda key: [start(key), *(progress(key, f"{n}{'語' * 9_000}") for n in range(5))],
        lambda key: [requested(key, messages=[message("user", key * 20_000)]), wrote(key, key * 20_000), replied(key)],
        lambda key: [printed(f"{key}{n}{'x' * 9_000}\n") for n in range(5)],
        lambda key: [said(key * 20_000, agent=key)],
    ],
    ids=["dicts", "results", "errors", "output", "prompts", "console", "replies"],
)
def test_what_a_run_really_holds_stays_near_the_budget(events_of):
    tracemalloc.start()
    try:
        run = fold_checked(Run(Limits(held_bytes=BUDGET)), (e for n in range(100) for e in events_of(f"k{n}")))
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert run.events >= 100 and held < 1.5 * BUDGET


def test_the_newest_results_stay_whole_and_an_older_call_is_marked_as_trimmed():
    result = "a" * 50_000 + "needle" + "z" * 50_000
    events = [event for n in range(40) for event in (start(str(n), path="notes.md"), done(str(n), result))]
    run = fold_checked(Run(Limits(held_bytes=4 * BUDGET)), events)
    oldest, newest = run.calls["0"], run.calls["39"]
    assert (newest.result, newest.trimmed) == (result, False)
    assert (len(oldest.result) <= 1_000, oldest.arguments) == (True, {"path": "notes.md"})
    assert oldest.trimmed
