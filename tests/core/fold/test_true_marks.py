"""Marks and figures that are easy to get wrong: bills, causes, crashes and loops that run side by side."""

import json

import pytest

from tests.support.events import (
    began,
    done,
    ended,
    failed,
    priced,
    progress,
    replied,
    requested,
    run_of,
    said,
    start,
    tool_result,
    wants,
    wrote,
)
from toolwatch import StreamEvent
from toolwatch import StreamEventType as Type
from toolwatch.views.reports.summary import summary_lines
from toolwatch.views.reports.summary_json import summary_json
from toolwatch.views.wording import call_words, run_words

MISSING = """Traceback (most recent call last):
  File "/app/loop.py", line 9, in <module>
    main()
  File "/v/lib/python3.11/site-packages/kit/run.py", line 3, in run
    step()
  File "/v/lib/python3.11/site-packages/kit/run.py", line 7, in step
    tool()
    ^^^^^^
  File "/app/loop.py", line 2, in scan
    import yaml
ModuleNotFoundError: No module named 'yaml'
"""
CAUSE = "ModuleNotFoundError: No module named 'yaml'"


def text_of(run, **options):
    return "\n".join(summary_lines(run, **options))


def json_of(run):
    return json.loads("".join(summary_json(run)))


def billed(id, **cost):
    price = StreamEvent(Type.MODEL_COST, None, metadata={"request_id": id, **cost})
    return [requested(id), replied(id, input_tokens=10, output_tokens=2), price]


UNREAD = StreamEvent(Type.NOTICE, None, "A WebSocket is not read", metadata={"unread_request": True})


@pytest.mark.parametrize(
    ("events", "total", "why"),
    [
        (billed("a", cost_usd=0.5), "~$0.50", "estimated at list prices"),
        ([*billed("a", cost_usd=0.5, stated=True), priced("a", 0.9)], "$0.50", "as the provider stated"),
        ([*billed("a", cost_usd=0.5, stated=True), *billed("b", cost_usd=0.5)], "~$1.00", "partly estimated"),
        (billed("a", cost_usd=0.5, unpriced="3 searches"), "≥~$0.50", "not priced: 3 searches"),
        ([*billed("a", cost_usd=0.5, unpriced="output"), priced("a", 0.7)], "~$0.70", "estimated"),
        ([*billed("a", cost_usd=0.5), *billed("b", unpriced="my-model")], "≥~$0.50", "not priced: my-model"),
        (billed("a", unpriced="my-model"), "", "not priced: my-model"),
        ([*billed("a", cost_usd=0.5), UNREAD, UNREAD], "≥~$0.50", "not counting 2 requests"),
        ([*billed("a", cost_usd=0.5), requested("b"), ended(interrupted=True)], "≥~$0.50", "not counting 1 request"),
        ([*billed("a", unpriced="output"), ended(cost_usd=2.0), priced("a", 0.5)], "~$2.00", "estimated"),
    ],
)
def test_a_cost_is_whole_or_says_why_it_is_not(events, total, why):
    run = run_of(*events)
    assert run_words.cost_total(run.usage) == total
    assert why in text_of(run)
    assert json_of(run)["whole"]["cost"] == total.startswith(("~", "$"))


def test_a_reply_that_was_cut_short_says_so():
    run = run_of(requested("r"), wrote("r", "It is"), replied("r", stop_reason="length", truncated=True), ended())
    text = text_of(run, every_call=True)
    assert "1 model request (1 cut short)" in text and "answered  (0 ms, cut short)" in text
    assert [(it["stop_reason"], it["truncated"]) for it in json_of(run)["requests"]] == [("length", True)]


@pytest.mark.parametrize(
    ("output", "error"),
    [
        (MISSING, f"exit status 1: {CAUSE}"),
        ("", "exit status 1"),
        (
            "Error: Cannot find module 'x'\n    at load\n\nNode.js v20.1.0\n",
            "exit status 1: Error: Cannot find module 'x'",
        ),
        ("a.c:1:2: error: no b\n1 | b\nmake: *** [all] Error 1\n", "exit status 1: a.c:1:2: error: no b"),
        ("sh: 1: rg: not found\ndone\n", "exit status 1: sh: 1: rg: not found"),
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
def test_a_failed_command_says_its_cause(output, error, streamed):
    result = json.dumps({"returncode": 1, "output": output})
    run = run_of(
        start("a"), *([progress("a", output), failed("a", "exit status 1")] if streamed else [done("a", result)])
    )
    assert (run.calls["a"].error, run.render()) == (error, f"✗ scan — {error}")
    assert error in text_of(run)


@pytest.mark.parametrize("form", [dict, json.dumps, str])
def test_a_command_shows_its_output_in_its_row(form):
    assert run_of(start("a"), done("a", form({"returncode": 0, "output": "step 4\n"}))).render() == "✓ scan — step 4"


def test_a_row_of_a_query_is_no_failure():
    assert run_of(done("a", [{"id": 3, "task": "sync", "error": "timeout"}])).calls["a"].state == "done"


@pytest.mark.parametrize("form", [json.dumps, str])
@pytest.mark.parametrize(
    "stdout", ["x" * 65_000, *("y" * shift + "a'\"\n\\" * 60_000 for shift in range(0, 16, 3))], ids=len
)
def test_a_long_result_is_judged_like_a_short_one(form, stdout):
    assert run_of(done("a", form({"stdout": stdout, "exit_code": 2}))).calls["a"].state == "error"


def test_library_frames_are_folded_in_a_traceback():
    assert call_words.folded_traceback(MISSING).split("\n")[2:5] == [
        "    main()",
        "  … kit/run.py:7 in step and 1 more library frame",
        '  File "/app/loop.py", line 2, in scan',
    ]


def asks(name, id="r", at=1.0, **metadata):
    return [requested(id, **metadata), wrote(id, "Let me look."), replied(id, at, calls=[wants(f"{id}-call", name)])]


def test_a_tool_that_crashes_a_loop_has_failed():
    run = run_of(*asks("scan"), failed(None, CAUSE, 4.0, traceback=MISSING), ended(5.0, 1))
    assert [(call.state, call.error, call.duration) for call in run.slowest] == [("error", CAUSE, 3.0)]


def test_a_crash_elsewhere_gives_the_call_no_time_and_the_run_no_answer():
    run = run_of(*asks("fetch"), said("Let me look.", 1.0), failed(None, CAUSE, 4.0, traceback=MISSING), ended(4.0, 1))
    assert (run.calls["r:1"].duration, run.timing.tool_s, run.answer) == (None, 0.0, None)
    assert "The outcome of 1 inferred call was not seen" in text_of(run)


def test_an_answer_survives_a_later_crash():
    answer = [requested("s", messages=[tool_result("r-call", "4")]), wrote("s", "Four."), replied("s")]
    assert run_of(*asks("scan"), *answer, start("save", "save"), ended(exit_code=1)).answer == "Four."


def test_structured_output_that_is_sent_back_is_no_tool_call():
    forced = {"forced_call": True, "tools": [{"name": "User"}]}
    retry = requested("s", messages=[tool_result("r-call", "Validation Error found")], **forced)
    assert run_of(*asks("User", **forced), retry).total == 0


def test_a_tool_that_embeds_its_query_keeps_its_row():
    assert run_of(*asks("scan"), requested("e", api="embeddings"), replied("e")).render() == "⏳ scan"


@pytest.mark.parametrize("tracked", [0, 3])
def test_loops_that_run_side_by_side_add_up(tracked):
    events = [event for n in range(8) for event in asks("scan" if n >= tracked else "seen", f"r{n}")]
    events += [start(f"t{n}", "seen", at=1.0) for n in range(tracked)]
    events += [done(f"t{n}", at=3.0) for n in range(tracked)]
    events += [requested(f"s{n}", at=3.0, messages=[tool_result(f"r{n}-call", "ok")]) for n in range(8)]
    run = run_of(*events)
    assert (run.done, run.timing.tool_s, run.timing.peak) == (8, 16.0, 8)


def test_slowest_names_a_request_but_not_in_the_json():
    run = run_of(start("a"), done("a", at=2.0), requested("r", at=2.0), replied("r", 5.3))
    assert "slowest: #1 ◆ gpt-5 3.3 s · scan 2.0 s" in text_of(run)
    assert json_of(run)["slowest"] == ["a"]


@pytest.mark.parametrize(
    ("events", "wrong"),
    [
        ([done("a"), ended()], False),
        ([requested("r"), replied("r", status=429), ended()], False),
        ([failed("a"), ended()], True),
        ([ended(exit_code=1), began(), ended()], True),
        ([start("a"), ended()], True),
        ([done("a")], True),
    ],
)
def test_what_counts_as_a_run_that_went_wrong(events, wrong):
    assert run_of(*events).went_wrong == wrong


def test_the_summary_wraps_between_figures():
    run = run_of(began(), requested("r", at=1.0), replied("r", 2.0), start("a", at=2.0), done("a", at=3.0), ended(4.0))
    assert list(summary_lines(run, width=70))[1:3] == [
        "  Where the time went: start-up 1.0 s (25%) · model 1.0 s (25%)",
        "    tools 1.0 s (25%) · other 1.0 s (25%)",
    ]
