"""What the Call and Answer tabs show, where they open, and what that costs."""

import json
from contextlib import asynccontextmanager

import pytest

from tests.support.events import (
    done,
    ended,
    failed,
    frame,
    is_clean,
    message,
    printed,
    progress,
    replied,
    requested,
    said,
    stack,
    start,
    wrote,
)
from tests.support.still import app_at
from tests.views.app.readings import CONVERSATION, JSON_RESULT, LARGE, MARKDOWN, SOURCE, STUCK, marked, rows
from toolwatch import fold
from toolwatch.views.app.calls.search import Search
from toolwatch.views.app.drawing.pane import ALL_THE_WAY
from toolwatch.views.app.reading import request
from toolwatch.views.app.reading.layout import laid_out

pytestmark = pytest.mark.anyio


class Reader:
    """One tab of the app, zoomed."""

    def __init__(self, app, tab):
        self.app, self.pane = app, app.detail.tabs[tab]

    def show(self, select=None, **changes):
        frame = self.app.frame()
        self.pane.show(frame._replace(selected=frame.run.calls[select] if select else frame.selected, **changes))
        return rows(self.pane)

    def send(self, *events, **changes):
        self.app.source.run = fold(self.app.source.run, events)
        return self.show(**changes)


@asynccontextmanager
async def reading(events, tab="Call", now=40.0, size=(80, 30)):
    async with app_at(now, events).run_test(size=size) as pilot:
        await pilot.press({"Call": "1", "Answer": "3", "Console": "4"}[tab], "enter")
        yield Reader(pilot.app, tab)


def lines(count, word="line"):
    return "\n".join(f"{word} {n}" for n in range(count))


async def test_json_is_indented_with_strings_as_lines_and_raw_gives_it_back():
    async with reading(JSON_RESULT) as reader:
        shown = reader.show()
        assert {'"labels": ["bug", "parser"],', "│ The build fails:", '│   "retries": 3,'} <= set(shown)
        assert reader.pane.clean_text(reader.app.frame()) == JSON_RESULT[1].tool_call["result"]
        reader.pane.toggle_raw()
        assert "fails:\\n\\n" in "".join(rows(reader.pane))
        assert reader.pane.clean_text(reader.app.frame()) == JSON_RESULT[1].tool_call["result"]


async def test_a_call_follows_its_output_and_then_opens_at_its_result_or_error():
    events = [event for id in "ab" for event in (start(id), progress(id, lines(100)))]
    async with reading(events) as reader:
        assert reader.show("a")[-1] == "line 99"
        assert reader.send(done("a", lines(100, "row")), select="a")[1:3] == ["✓ Result", "row 0"]
        assert reader.send(failed("b", lines(100, "why")), select="b")[1:3] == ["✗ why 0", "why 1"]


async def test_scrolling_reaches_every_row_once():
    async with reading([start("a"), done("a", lines(60, "x" * 90))]) as reader:
        seen = []
        for _ in range(200):
            seen.append(rows(reader.pane)[1])
            reader.pane.scroll_rows(1)
        seen = seen[: seen.index(seen[-1])] + rows(reader.pane)[1:]
        assert [row.split()[-1] for row in seen[2::2]] == [str(n) for n in range(60)]


LARGE_VALUES = {
    "lines": lines(20_000),
    "one line": "word " * 40_000,
    "json": json.dumps([{"id": n, "name": f"item {n}"} for n in range(5_000)]),
    "code": SOURCE * 900,
}


@pytest.mark.parametrize("kind", LARGE_VALUES)
async def test_only_what_is_in_sight_of_a_large_value_is_laid_out(kind, monkeypatch):
    passages = set()

    def spy(passage, **settings):
        passages.add(passage)
        return laid_out(passage, **settings)

    monkeypatch.setattr("toolwatch.views.app.tabs.text_pane.laid_out", spy)
    name = "read_file" if kind == "code" else "fetch"
    async with reading([start("a", name, path="db.py"), done("a", LARGE_VALUES[kind])]) as reader:
        reader.pane.scroll_rows(ALL_THE_WAY)
        assert 0 < sum(len(passage.text) for passage in passages) < 20_000


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("[your bank](https://example.com/x)", "your bank (https://example.com/x)"),
        ("![chart](https://example.com/c.png)", "!chart (https://example.com/c.png)"),
        ("[a]: https://example.com/hidden", "[a]: https://example.com/hidden"),
        ("<thinking>plan</thinking>", "<thinking>plan</thinking>"),
        ("a&#x202e;b\x1b]52;c;aGk=\x07c [bold]d[/]", "abc [bold]d[/]"),
    ],
)
async def test_markdown_hides_nothing_and_makes_no_link_or_control_code(written, shown):
    async with reading([said(written)], "Answer") as reader:
        assert reader.show() == [shown]
        spans = [span for row in reader.pane.painted for span in row]
        assert all(is_clean(text) and not getattr(tone, "link", None) for text, tone in spans)


async def test_the_answer_streams_without_laying_out_again_and_ends_at_its_start():
    paragraphs = "".join(f"Paragraph {n}.\n\n" for n in range(300))
    async with reading([requested("r"), wrote("r", paragraphs)], "Answer") as reader:
        before = laid_out.cache_info().misses
        assert reader.send(wrote("r", "The **end**"))[-1] == "The end"
        assert laid_out.cache_info().misses == before + 1
        assert reader.send(replied("r"), ended())[0] == "Paragraph 0."


async def test_the_answer_has_the_users_prompts():
    async with reading(MARKDOWN, "Answer") as reader:
        assert reader.show()[:4] == ["user", "› Why does the build fail?", "", "Why it fails"]


async def test_a_request_shows_what_is_new_first():
    async with reading(CONVERSATION, size=(100, 50)) as reader:
        shown = reader.show("r2")
        assert "1,200 tokens in (800 cached) · 85 out · ~$0.0042 estimated" in shown[1]
        expected = [
            "New since the previous request",
            "result of run_build",
            "[image/png, 48.2 kB]",
            "The warnings point at one file.",
            "The header parser.h is missing.",
            "verdict · not seen to run",
            "You fix builds.",
            "Build one target.",
            "Why does the build fail?",
        ]
        assert [row for row in shown if row in expected] == expected


async def test_a_streaming_request_keeps_its_latest_words_in_sight_and_a_failed_one_its_error():
    events = [requested("r", messages=[message("user", lines(80))], system=lines(80)), wrote("r", lines(80, "word"))]
    async with reading(events) as reader:
        assert reader.show()[-2:] == ["word 79", "⏳ writing"]
        assert reader.send(replied("r", error="overloaded", status=529))[1] == "✗ overloaded"


async def test_the_earlier_messages_of_a_long_conversation_cost_nothing_until_they_are_read(monkeypatch):
    events = []
    for n in range(200):
        sent = [message("assistant", f"reply {n}"), message("user", lines(100, f"turn {n}"))]
        events += [requested(f"r{n}", messages=sent, previous_id=f"r{n - 1}", kept=2 * n), replied(f"r{n}")]
    built, build = [], request._message
    monkeypatch.setattr(request, "_message", lambda *args: built.append(args) or build(*args))
    async with reading(events) as reader:
        reader.show("r199")
        reader.pane.scroll_rows(ALL_THE_WAY)
        assert rows(reader.pane)[-1] == "turn 198 99"
        assert len(built) < 30


async def test_an_inferred_call_says_so():
    async with reading(CONVERSATION) as reader:
        inferred = next(call for call in reader.app.source.run.calls.values() if call.inferred)
        assert reader.show(inferred.id)[1].startswith("Inferred, not seen to run. Its time is")


async def test_a_stack_shows_the_users_lines_and_folds_the_librarys():
    async with reading(STUCK, now=34.0) as reader:
        assert reader.show()[2:8] == [
            "Running subprocess 4242: psql -f 0007_index.sql",
            "Stack 3 s ago, innermost first",
            "… python3.11/subprocess.py:2011 in _try_wait and 1 more library frame",
            "tools/db.py:88 in migrate",
            'subprocess.run(["psql", "-f", script], check=True)',
            "… agents/run.py:90 in step and 2 more library frames",
        ]
        reader.pane.toggle_raw()
        assert "/lib/python3.11/subprocess.py:550 in run" in rows(reader.pane)


async def test_a_missing_stack_says_why():
    async with reading([start("a"), stack("a", unavailable="a C call holds the GIL", at=40.0)]) as reader:
        assert reader.show()[1] == "No stack (tried just now): a C call holds the GIL"


async def test_a_stack_that_was_asked_for_stays_in_sight_while_output_goes_on():
    async with reading([start("a"), progress("a", lines(100))]) as reader:
        reader.pane.show_stack()
        shown = reader.send(stack("a", frame("db.py", 1, "f"), at=39.0), progress("a", lines(100), 39.5))
        assert shown[1:3] == ["Stack 1 s ago, innermost first", "db.py:1 in f"]


async def test_a_search_goes_from_match_to_match():
    async with reading(LARGE) as reader:
        shown = reader.show(query="QUOTA")
        assert shown[shown.index("▶disk quota exceeded") - 1] == "row 1999 copied"
        assert marked(reader.pane) == ["quota"]
        assert reader.pane.next_match(1) and "row 2999 copied" in rows(reader.pane)
        assert not reader.pane.next_match(1)
        assert reader.pane.next_match(-1) and "row 1999 copied" in rows(reader.pane)


@pytest.mark.parametrize(
    ("events", "query"),
    [
        ([start("a"), done("a", "x" * 100_000 + "needle" + "x" * 50_000)], "needle"),
        ([start("a"), done("a", "x" * 3_997 + "needle" + "x" * 50_000)], "needle"),
        ([start("a"), done("a", {"pad": lines(99), "say": 'echo "hi"'})], 'echo "hi"'),
        ([start("a"), done("a", json.dumps({"pad": lines(99), "city": "Zürich"}))], '"city": "zürich"'),
        ([start("a", "read_file", path="a.py"), done("a", SOURCE * 50 + "x = needle(1)")], "= needle("),
        ([requested("a"), wrote("a", lines(99) + "\n\nvery **bold** claim"), replied("a")], "very **bold"),
    ],
    ids=["long line", "across a cut", "escaped", "JSON in a string", "code", "Markdown"],
)
async def test_a_match_is_shown_in_every_kind_of_value(events, query):
    async with reading(events) as reader:
        reader.show(query=query)
        found = "".join(marked(reader.pane)).replace("\\", "").lower()
        assert found and query.startswith(found)


@pytest.mark.parametrize("was_printed", [True, False])
async def test_the_console_shows_a_traceback_once(was_printed):
    traceback = "Traceback (most recent call last):\n  main()\nValueError: no\n"
    events = [printed(traceback if was_printed else "starting"), failed(None, "ValueError: no", traceback=traceback)]
    async with reading(events, "Console") as reader:
        assert reader.show().count("main()") == 1


async def test_n_goes_on_to_the_next_call_that_matches():
    events = [*LARGE, start("b"), done("b", "nothing"), start("c"), done("c", "over quota")]
    async with app_at(2.0, events).run_test(size=(80, 30)) as pilot:
        await pilot.press("/", *"quota", "enter")
        seen = []
        for _ in range(3):
            seen += [row for row in rows(pilot.app.detail.tabs["Call"]) if row.startswith("▶")]
            await pilot.press("n")
        assert sorted(seen) == ["▶disk quota exceeded", "▶disk quota exceeded", "▶✓ over quota"]


async def test_a_request_of_a_damaged_recording_is_shown_as_far_as_it_goes():
    parts = [1, "x", {"type": "file", "size": "big"}, {"type": "tool_call"}, {"type": 3, "text": ["kept"]}]
    sent = {"messages": [1, {"role": 1, "parts": parts}, {"parts": 5}, {}], "tools": [1, {}], "system": 4}
    async with reading([requested("r", **sent), replied("r", calls=[1, {"name": 2}])]) as reader:
        assert Search("absent").matches(reader.app.source.run) == set()
        assert "[file]" in reader.show("r")
