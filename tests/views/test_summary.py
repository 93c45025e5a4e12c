import json

from hypothesis import given

from tests.support.events import began, done, ended, event_lists, failed, is_clean, progress, run_of, said, start
from toolwatch import StreamingConfig
from toolwatch.views.summary import printed_lines, summary_lines
from toolwatch.views.summary_json import summary_json
from toolwatch.views.telegram_text import message_text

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
        "✗ build — exit status 2  (0.5 s)",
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


@given(event_lists)
def test_no_event_raises_or_gets_a_control_code_into_a_summary_or_a_message(events):
    for run in (run_of(*events), run_of(*events, ended())):
        data = "".join(summary_json(run))
        messages = [message_text(run, StreamingConfig(style)) for style in ("line", "feed")]
        assert all(map(is_clean, [*summary_lines(run, every_call=True), *printed_lines(run), data, *messages]))
        assert len(json.loads(data, parse_constant=lambda name: 1 / 0)["calls"]) == run.total
