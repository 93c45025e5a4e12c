import json

from hypothesis import given

from tests.support.events import (
    began,
    done,
    ended,
    event_lists,
    failed,
    frame,
    is_clean,
    priced,
    printed,
    progress,
    replied,
    requested,
    run_of,
    said,
    stack,
    start,
    wrote,
)
from toolwatch import StreamEvent, StreamEventType, StreamingConfig
from toolwatch.views.reports.summary import printed_lines, summary_lines
from toolwatch.views.reports.summary_json import summary_json
from toolwatch.views.telegram.text import message_text

RUN = run_of(
    began(),
    start("a", shelf="north"),
    start("b", "build", at=1.0),
    progress("a", "\x1b[31mred\x1b[0m", progress=1.0),
    progress("b", "no [/] such file", stream="stderr"),
    failed("b", "exit status 2", at=1.5),
    done("a", "ok", at=2.0),
    said("It failed.", at=2.5),
    ended(at=3.0),
)


def test_the_text_has_counts_times_failures_and_the_answer():
    assert list(summary_lines(RUN)) == [
        "✓ agent.py: Finished · 1 done · 1 failed",
        "  Where the time went: tools 2.0 s (67%) · other 1.0 s (33%)",
        "  wall time 3.0 s · tool time 2.5 s · peak concurrency 2",
        "  slowest: scan north 2.0 s · build 0.5 s",
        "",
        "✗ build — exit status 2: no [/] such file  (0.5 s)",
        "    no [/] such file",
        "",
        "Answer:",
        "It failed.",
    ]


def test_the_json_has_the_promised_keys():
    summary = json.loads("".join(summary_json(RUN)))
    assert (summary["counts"], summary["answer"]) == ({"done": 1, "error": 1, "interrupted": 0}, "It failed.")
    assert summary["calls"][0] == {
        "id": "a",
        "name": "scan",
        "state": "done",
        "parent": None,
        "agent": "main",
        "arguments": {"shelf": "north"},
        "progress": 1.0,
        "duration_s": 2.0,
        "result": "ok",
        "error": None,
        "output": ["red"],
        "notes": [],
        "inferred": False,
        "group": None,
        "stack": None,
    }


def test_the_json_lists_requests_apart_from_calls_and_what_is_unknown_is_null():
    events = requested("r", at=1.0, group="test_a"), wrote("r", "Hi", 1.5), replied("r", 3.0, input_tokens=9)
    summary = json.loads("".join(summary_json(run_of(began(), *events, ended(4.0)))))
    assert summary["calls"] == []
    assert summary["requests"] == [
        {
            "id": "r",
            "number": 1,
            "conversation": "r",
            "model": "gpt-5",
            "replayed": False,
            "state": "done",
            "parent": None,
            "agent": "main",
            "group": "test_a",
            "duration_s": 2.0,
            "first_token_s": 0.5,
            "input_tokens": 9,
            "cached_tokens": None,
            "output_tokens": None,
            "cost_usd": None,
            "cost_stated": False,
            "unpriced": None,
            "stop_reason": None,
            "truncated": False,
            "error": None,
            "text": "Hi",
        }
    ]
    assert summary["usage"] == {
        "input_tokens": 9,
        "cached_tokens": None,
        "output_tokens": None,
        "cost_usd": None,
        "saved_usd": None,
    }
    assert summary["time"] == {"startup_s": 1.0, "model_s": 2.0, "tools_s": 0.0, "person_s": 0.0, "other_s": 1.0}


def test_failures_are_listed_under_their_group_if_there_are_several():
    events = [start("a", group="test_one"), start("b", group="test_two"), start("c", group="test_one")]
    assert list(summary_lines(run_of(*events, *map(failed, "abc"), ended())))[-7:] == [
        "",
        "test_one:",
        "  ✗ scan — boom  (0 ms)",
        "  ✗ scan — boom  (0 ms)",
        "",
        "test_two:",
        "  ✗ scan — boom  (0 ms)",
    ]
    assert "test_one" not in "".join(summary_lines(run_of(events[0], failed("a"), ended()), every_call=True))


def test_an_interrupted_call_leaves_its_last_stack():
    frames = frame("db.py", 88, "connect", "pool.get()"), *(frame("lib.py", n, "get", user=False) for n in (1, 2))
    run = run_of(start("a"), stack("a", *frames, at=15.0), ended(31.0, 130))
    assert list(summary_lines(run))[-5:] == [
        "✗ scan — interrupted  (31.0 s, silent 31 s in db.py:88 connect)",
        "    last stack:",
        "      db.py:88 in connect: pool.get()",
        "      … 1 library frame",
        "      lib.py:2 in get",
    ]
    assert len(json.loads("".join(summary_json(run)))["calls"][0]["stack"]) == 3


def test_a_child_is_listed_right_below_its_parent():
    run = run_of(start("a", "first"), start("b", "second"), start("c", "child", parent="a"))
    assert list(summary_lines(run, every_call=True))[-3:] == ["⏳ first", "  ⏳ child", "⏳ second"]


def test_a_long_run_has_a_table_by_tool_and_by_model():
    request = requested("r", at=2.0), replied("r", 62.0, input_tokens=900, output_tokens=600), priced("r", 0.5)
    assert list(summary_lines(run_of(start("a"), done("a", at=2.0), *request, ended(62.0))))[-5:] == [
        "  tool  calls  failed  total  median  slowest",
        "  scan      1       0  2.0 s   2.0 s    2.0 s",
        "",
        "  model  calls  failed  total  median  slowest  tokens    cost",
        "  gpt-5      1       0   1:00    1:00     1:00    1.5k  ~$0.50",
    ]


def test_a_table_lines_up_where_a_name_has_wide_characters():
    assert list(summary_lines(run_of(start("a", "価格検索"), done("a", at=2.0), ended(62.0))))[-2:] == [
        "  tool      calls  failed  total  median  slowest",
        "  価格検索      1       0  2.0 s   2.0 s    2.0 s",
    ]


def test_the_advice_on_no_calls_gives_way_to_the_reason_why_no_probe_attached():
    assert "@tracked" in "".join(summary_lines(run_of(ended())))
    why = StreamEvent(StreamEventType.NOTICE, None, "Python ran with -I", metadata={"no_probe": True})
    assert list(summary_lines(run_of(why, ended())))[-2:] == ["No tool calls were seen.", "Python ran with -I"]


def test_console_lines_that_reached_their_own_file_are_not_printed_again():
    delivered = printed("in the file\n")
    delivered.metadata["delivered"] = True
    assert printed_lines(run_of(delivered, printed("on screen only\n", stream="stderr"))) == ["on screen only"]


@given(event_lists)
def test_no_event_raises_or_gets_a_control_code_into_a_summary_or_a_message(events):
    for run in (run_of(*events), run_of(*events, ended())):
        data = "".join(summary_json(run))
        messages = [message_text(run, StreamingConfig(style)) for style in ("line", "feed")]
        assert all(map(is_clean, [*summary_lines(run, every_call=True), *printed_lines(run), data, *messages]))
        assert len(json.loads(data, parse_constant=lambda name: 1 / 0)["calls"]) == run.total
