"""What the HTML report says."""

import pytest

from tests.support.cases import cases, graded
from tests.support.events import (
    began,
    done,
    ended,
    failed,
    message,
    progress,
    replied,
    requested,
    said,
    start,
    tool_result,
    user_said,
    wants,
    wrote,
)
from tests.support.pages import Parsed, page_of
from toolwatch.views.reports.html.home import home_pattern


def test_a_run_of_cases_has_its_outcome_cost_conversations_and_groups():
    events = cases(range(3), group=lambda n: f"test_{n}", error=lambda n: "no such order" if n == 1 else None)
    grades = [graded(f"test_{n}", "failed" if n == 1 else "passed") for n in range(3)]
    page = Parsed(page_of(began("evals.py"), *events, *grades, ended(9, exit_code=1)))
    assert "Ended with exit code 1 · 1 of 3 tests failed · 2 done · 1 failed · 6 model requests" in page.text
    assert "Cost ~$2.25 estimated at list prices" in page.text
    assert "✗ test_1 — failed ✗ look_up 1 — no such order" in page.text
    assert "3 …refund of order 2 test_2 passed 3 0 332 ~$0.75 3.0 s Approved" in page.text
    assert "3 tests · 2 passed · 1 failed" in page.text
    assert not page.broken_links


def test_an_inferred_call_says_so_once_and_its_json_result_is_shown_as_fields_of_text():
    result = tool_result("c", '{"returncode": 0, "output": "one\\n\\u003cb\\u003etwo"}')
    events = [requested("r1"), replied("r1", calls=[wants("c", "bash")]), requested("r2", messages=[result])]
    page = page_of(*events, replied("r2"), ended())
    assert "The outcome of 1 inferred call was not seen" in Parsed(page).text
    assert "Call of bash · inferred · asked for by #1" in Parsed(page).text
    assert page.count("one\n&lt;b&gt;two</pre>") == 2


def test_a_long_table_of_conversations_is_folded_and_still_whole():
    for count, is_folded in ((3, False), (201, True)):
        section = page_of(*cases(range(count))).partition('<h2 id="conversations">')[2].partition("<h2")[0]
        assert ("<details>" in section, section.count("<tr><td>")) == (is_folded, count)


def test_a_finding_links_to_its_request():
    page = page_of(start("a"), done("a"), requested("r"), wrote("r", "The"), replied("r", truncated=True), ended())
    finding = Parsed(page.partition('<div class="finding">')[2].partition("</div>")[0])
    assert "cut short" in finding.text
    assert finding.values("href") == ["#call-1"]
    assert "Reply The" in Parsed(page.partition('id="call-1">')[2]).text


def test_a_call_unfolds_to_all_that_it_did_and_its_bar_is_to_scale():
    lines = [progress("a", f"\x1b[31mline {n}\x1b[0m\n", 3) for n in range(30)]
    page = Parsed(page_of(began(), start("a", at=2, shelf="north"), *lines, failed("a", "jammed", 7), ended(10)))
    assert f"Arguments shelf north Output {' '.join(f'line {n}' for n in range(30))} Error jammed" in page.text
    assert "left:20.00%;width:50.00%" in page.values("style")


def test_what_was_said_outside_any_request_is_kept():
    events = user_said("Count them."), said("Looking."), start("a"), done("a"), said("Twelve."), ended()
    assert "userCount them." in Parsed(page_of(*events)).text.replace("user ", "user")
    assert "Looking." in page_of(*events)


def test_an_empty_run_and_one_that_goes_on():
    assert "No tool calls or model requests were seen." in page_of()
    assert "So far · 1 running" in Parsed(page_of(start("a"), requested("r"))).text


def test_a_long_conversation_shows_each_message_and_its_system_prompt_once():
    def conversation(turns):
        for n in range(turns):
            earlier = {"previous_id": f"r{n - 1}", "kept": 2 * n - 1} if n else {}
            settings = {"system": "Be brief. " * 100 + "Goodbye.", "tools": [{"name": "scan", "description": "Scans."}]}
            new = [message("assistant", "Go on.")] * bool(n) + [message("user", f"Turn {n}.")]
            yield requested(f"r{n}", at=n, messages=new, **earlier, **settings)
            yield wrote(f"r{n}", "Go on.")
            yield replied(f"r{n}", n + 1, input_tokens=100 + n)

    short, long = page_of(*conversation(20)), page_of(*conversation(200))
    assert [long.count(text) for text in ("Turn 7.", "Goodbye.", "Scans.")] == [1, 1, 1]
    assert len(long) < 10 * len(short)


def test_the_home_folder_is_hidden_wherever_a_text_is_cut_or_split():
    paths = ["x" * n + " /home/alice/notes.txt" + "y" * 300 for n in (*range(20, 60), *range(100, 200))]
    calls = [event for path in paths for event in (start(path, path=path.replace(" ", ":")), failed(path, path))]
    page = page_of(*calls, requested("r"), wrote("r", "See /home/al"), wrote("r", "ice/a.txt"), replied("r"))
    assert "See ~/a.txt" in page
    assert "/home/a" not in page


@pytest.mark.parametrize(
    ("home", "text", "shown"),
    [
        ("/home/al/", "cd /home/al. file:///home/al/a -I/home/al/b", "cd ~. file://~/a -I~/b"),
        ("/home/al", r'"one\n/home/al/two" …me/al/three', r'"one\n~/two" …~/three'),
        ("/home/zoë", r"/home/zoë/a /home/zo\u00eb/b", "~/a ~/b"),
        ("/home/al", "/home/alice /home/al.old /mnt/home/al", None),
        ("/root", "/var/root /roots", None),
        ("/", "/usr/bin", None),
    ],
)
def test_only_the_home_folder_becomes_a_tilde(home, text, shown):
    assert home_pattern(home).sub("~", text) == (shown or text)
