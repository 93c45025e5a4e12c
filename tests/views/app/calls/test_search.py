"""Which calls a search finds, and what it says that it could not read."""

import json

import pytest

from tests.support.events import done, progress, run_of, start
from tests.views.app.readings import CONVERSATION, LONG_LOG, STUCK
from toolwatch import Run, fold
from toolwatch.core.model.run import Limits
from toolwatch.values.json_data import portable
from toolwatch.views.app.calls import search as search_module
from toolwatch.views.app.calls.search import Search


def found(search, run):
    matches = search.matches(run)
    while search.pending:
        matches = search.matches(run)
    return set(matches)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("DISK QUOTA", {"log"}),
        ("test_login", {"log"}),
        ("scout", {"city"}),
        ('"name": "zürich"', {"city"}),
        ("psql -f", {"a"}),
        ("db.py:88", {"a"}),
        ("you fix builds", {"r1"}),
        ("why does the build", {"r1"}),
        ("one target", {"r1"}),
        ("point at one file", {"r2"}),
        ("parser.h", {"r2"}),
        ("verdict", {"r2"}),
        ("image/png", {"r2"}),
        ("tool_result", set()),
    ],
)
def test_text_is_found_anywhere(query, expected):
    events = [start("log", group="test_login"), done("log", LONG_LOG)]
    events += [start("city", agent="scout"), done("city", json.dumps({"name": "Zürich"}))]
    assert found(Search(query), run_of(*events, *STUCK, *CONVERSATION)) == expected


def test_matches_follow_the_run():
    search, run = Search("late"), fold(Run(Limits(finished_calls=2)), [start("a")])
    assert found(search, run) == set()
    run = fold(run, [done("a", "too late")])
    assert (found(search, run), search.note(run)) == ({"a"}, "")
    run = fold(run, [event for id in "bc" for event in (start(id), done(id))])
    assert (found(search, run), search.note(run)) == (set(), "not searched: 1 call no longer held")


@pytest.mark.parametrize(
    "value",
    ["x" * 300_000, list(range(500)), {"rows": {str(n): n for n in range(500)}}],
    ids=["text", "list", "object"],
)
def test_it_says_what_was_dropped_or_cut(value):
    run = run_of(start("a"), progress("a", "line\n" * 2_500), start("b"), done("b", portable(value)))
    run = fold(run, [start("c"), done("c", "Waiting… " + "still waiting " * 9)])
    search = Search("nothing")
    assert found(search, run) == set()
    assert search.note(run) == "not searched: dropped output of 1 call, cut values of 1 call"


def test_a_large_run_is_read_in_steps_and_only_once(monkeypatch):
    run = run_of(*(event for n in range(10_000) for event in (start(str(n), n=n), done(str(n), f"page {n}."))))
    reads, read = [], search_module._entry
    monkeypatch.setattr(search_module, "_entry", lambda *args: reads.append(None) or read(*args))
    search = Search("p")
    search.matches(run)
    assert (len(reads) < 2_000, search.note(run)) == (True, "searching…")
    for search.query in ("pa", "page 77", "page 777."):
        matches = found(search, run)
    assert (matches, len(reads)) == ({"777"}, 10_000)
