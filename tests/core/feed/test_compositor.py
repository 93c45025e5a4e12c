from copy import deepcopy
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.events import answered, asked, done, ended, event_lists, failed, is_clean, plan, progress, start
from toolwatch import ProgressLine, StreamEvent, merge_progress_line, render_progress
from toolwatch import StreamEventType as Type


def lines_of(*events):
    return reduce(merge_progress_line, events, [])


def feed(*events):
    return render_progress(lines_of(*events))


@pytest.mark.parametrize(
    ("then", "line"),
    [
        ([], "⏳ scan"),
        ([progress("a", "report.md")], "⏳ scan — report.md"),
        ([progress("a", "one\ntwo\n\n"), progress("a", progress=0.5)], "⏳ scan — two"),
        ([progress("a", "working"), done("a", "5 results")], "✓ scan — 5 results"),
        ([progress("a", "working"), done("a")], "✓ scan"),
        ([StreamEvent(Type.TOOL_CALL_END, tool_call={"id": "a", "result": "x", "summary": "brief"})], "✓ scan — brief"),
        ([failed("a", "exit status 2")], "✗ scan — exit status 2"),
        ([done("a", "ok"), progress("a", "late"), start("a")], "✓ scan — ok"),
        ([done("a", "ok"), done("a")], "✓ scan — ok"),
        ([done("a", "ok"), failed("a")], "✗ scan — boom"),
        ([failed("a"), done("a", "ok")], "✗ scan — boom"),
        ([progress("a", "working"), ended()], "✗ scan — interrupted"),
        ([done("a", "[/] list[int] [bold]x")], "✓ scan — [/] list[int] [bold]x"),
        ([StreamEvent(Type.DELTA_TOOL_CALL, tool_call={"arguments": '{"pa'})], "⏳ scan"),
        ([StreamEvent("from_the_future", tool_call={"id": "a"})], "⏳ scan"),
    ],
)
def test_a_call_has_one_line(then, line):
    assert feed(start("a"), *then) == line


@pytest.mark.parametrize(
    "about",
    [{"tool_call": {key: "scan"}} for key in ("id", "call_id", "tool_call_id", "name")]
    + [{"metadata": {key: "scan"}} for key in ("id", "correlation_id", "step_id", "approval_id")],
)
def test_every_correlation_id_finds_the_line(about):
    assert feed(start("scan"), StreamEvent(Type.TOOL_PROGRESS, content="found", **about)) == "⏳ scan — found"


def test_progress_and_errors_about_no_call_get_lines_of_their_own():
    lines = lines_of(*(StreamEvent(Type.TOOL_PROGRESS, content=text) for text in "ab"), failed(None))
    assert render_progress(lines) == "⏳ a\n⏳ b\n✗ boom"
    assert lines[0].kind == "command-output"


def test_plan_lines_follow_the_latest_list():
    first = plan(read="in_progress", write="pending")
    assert feed(first) == "⏳ read"
    assert feed(first, plan(read="completed", write="in_progress")) == "✓ read\n⏳ write"
    assert feed(plan(read="completed"), first) == "⏳ read"
    assert feed(first, plan(write="in_progress")) == "⏳ write"


def test_a_wait_for_a_person_is_an_approval_line():
    assert lines_of(asked("q", "Delete it?")) == [ProgressLine("q", "approval", "Delete it?", "running")]
    assert [feed(asked("q", "Go?"), answered("q", yes)) for yes in (True, False)] == ["✓ Go?", "✗ Go?"]


def test_lines_are_cut_at_a_word_and_the_cap_includes_the_glyph():
    lines = [ProgressLine(str(n), "tool", "alpha beta gamma delta") for n in range(9)]
    assert render_progress(lines, max_lines=2, max_line_chars=15) == "⏳ alpha beta…\n⏳ alpha beta…"
    assert render_progress(lines, max_lines=0, max_line_chars=0).count("⏳ alpha beta gamma delta") == 9


@given(event_lists)
def test_merging_never_changes_its_input(events):
    lines = []
    for event in events:
        before = deepcopy(lines), repr(event)
        merged = merge_progress_line(lines, event)
        assert (lines, repr(event)) == before
        assert merged is not lines
        lines = merged


@given(event_lists)
def test_done_and_error_are_sticky(events):
    lines = []
    for event in events:
        settled = {line.id: line.state for line in lines if line.state != "running" and line.kind != "plan"}
        lines = merge_progress_line(lines, event)
        assert all(line.state in (settled[line.id], "error") for line in lines if line.id in settled)


@given(event_lists, st.integers(1, 5), st.integers(1, 30))
def test_the_caps_hold(events, max_lines, max_chars):
    text = render_progress(lines_of(*events), max_lines=max_lines, max_line_chars=max_chars)
    assert is_clean(text)
    assert len(text.split("\n")) <= max_lines
    assert all(len(line) <= max_chars for line in text.split("\n"))
