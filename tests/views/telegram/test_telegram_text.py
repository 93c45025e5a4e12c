import pytest

from tests.support.events import priced, replied, requested
from toolwatch.core.feed.config import StreamingConfig
from toolwatch.core.fold.fold import fold
from toolwatch.core.model.run import Run
from toolwatch.protocol.events import StreamEvent
from toolwatch.protocol.events import StreamEventType as Type
from toolwatch.views.telegram.text import message_text

LINE, FEED, ENDLESS = StreamingConfig(), StreamingConfig("feed", 2, 20), StreamingConfig("feed", 0, 0)


def text(config, *events):
    return message_text(fold(Run(), events), config)


def start(name):
    return StreamEvent(Type.TOOL_CALL_START, tool_call={"name": name})


def done(name, result="ok"):
    return StreamEvent(Type.TOOL_CALL_RESULT, tool_call={"name": name, "result": result})


def says(answer):
    return StreamEvent(Type.DELTA_TEXT, content=answer)


def end(code=0):
    return StreamEvent(Type.RUN_END, metadata={"exit_code": code})


def units(text):
    return len(text.encode("utf-16-le")) // 2


def test_the_line_and_the_feed():
    events = done("a"), done("scan", "many words that do not fit"), start("web_search")
    assert text(LINE, *events) == "🤔 Running web_search..."
    assert text(FEED, *events) == "✓ scan — many words…\n⏳ web_search"
    assert text(LINE) == text(FEED) == "🤔 Thinking..."


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([done("a"), says("\x1b[31mAll\ud800 well"), end()], "✓ Finished · 1 done\n\nAll\ufffd well"),
        ([StreamEvent(Type.ERROR, error="KeyError: 'x'"), end(1)], "✗ Failed with exit code 1\nKeyError: 'x'"),
        ([end(3)], "✗ Ended with exit code 3"),
        ([start("a"), end(130)], "✗ Stopped before the end · 1 interrupted"),
    ],
)
def test_the_outcome(events, expected):
    assert text(LINE, *events) == expected


def test_the_line_says_thinking_while_only_a_model_is_working():
    assert text(LINE, start("scan"), done("scan"), requested("r")) == "🤔 Thinking..."
    assert text(LINE, start("scan"), requested("r", parent="scan")) == "🤔 Running scan..."
    assert text(FEED, done("scan"), requested("r")) == "✓ scan — ok"


def test_the_outcome_gives_tokens_and_cost_as_far_as_they_are_known():
    counted = requested("a"), replied("a", input_tokens=12_000, output_tokens=400)
    uncounted = requested("b"), replied("b")
    assert text(LINE, *uncounted, end()) == "✓ Finished"
    assert text(LINE, *counted, end()) == "✓ Finished · 12.4k tokens"
    assert text(LINE, *counted, priced("a", 0.11), done("scan"), end()) == "✓ Finished · 1 done · 12.4k tokens · ~$0.11"
    assert text(LINE, *counted, priced("a", 0.11), *uncounted, end()) == "✓ Finished · ≥12.4k tokens · ≥~$0.11"


def test_the_feed_stays_above_the_outcome():
    assert text(FEED, done("a"), says("Yes."), end()) == "✓ a — ok\n\n✓ Finished · 1 done\n\nYes."


def test_a_long_feed_loses_its_oldest_lines():
    shown = text(ENDLESS, *(done(f"tool_{n}", "😀" * 50) for n in range(100)))
    assert 3900 < units(shown) <= 4096
    assert shown.endswith("tool_99 — " + "😀" * 50)
    assert 4000 < units(text(ENDLESS, done("😀" * 1900, "😀" * 1900))) <= 4096


@pytest.mark.parametrize("lead", ["", "x"])
def test_a_long_answer_is_cut_between_characters(lead):
    shown = text(FEED, done("a"), says(lead + "😀" * 3000), end())
    assert shown.startswith("✓ Finished") and shown.endswith("😀…") and 4095 <= units(shown) <= 4096
