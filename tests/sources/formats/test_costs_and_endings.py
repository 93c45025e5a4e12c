"""What other agents' requests cost, and how their requests, calls and turns end."""

import pytest

from tests.support.streams import json_lines, requests, run_in, tokens, tools
from tests.support.transcripts import returns, says, user, uses
from toolwatch.sources.pricing.cached_rates import list_price
from toolwatch.sources.pricing.price_lookup import price
from toolwatch.sources.pricing.usage import BilledUsage

SONNET = "claude-sonnet-4-6"  # $3 in, $15 out, $0.30 from the cache, and $3.75 or $6 into it, per million tokens.


def transcript(*lines):
    return run_in(json_lines(user("Go", 0), *lines))


def stopped(line, reason):
    line["message"]["stop_reason"] = reason
    return line


def test_a_reply_is_priced_once_with_its_cache_writes():
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 10_000, "cache_creation_input_tokens": 3000}
    usage["cache_creation"] = {"ephemeral_1h_input_tokens": 2000}
    run = transcript(
        uses("a", 1, id="m", model=SONNET, usage=usage | {"output_tokens": 5}),
        stopped(uses("b", 2, id="m", model=SONNET, usage=usage | {"output_tokens": 100}), "tool_use"),
    )
    assert run.usage.cost_usd == pytest.approx((3000 + 3000 + 3750 + 12_000 + 1500) / 1e6)
    assert requests(run)[0].request.unpriced is None


def test_an_advisor_is_counted_and_priced_as_its_own_model():
    own = {"input_tokens": 2000, "output_tokens": 100}
    advisor = {"type": "advisor_message", "model": "claude-opus-4-7", "input_tokens": 50_000, "output_tokens": 3000}
    run = transcript(says("Hi.", 1, model=SONNET, usage=own | {"iterations": [own | {"type": "message"}, advisor]}))
    assert (tokens(run.usage)[::2], run.usage.cost_usd) == ((52_000, 3100), pytest.approx(0.0075 + 0.325))


@pytest.mark.parametrize("line", [says("word " * 500, 1), uses("a", 1, "Write", {"content": "word " * 500})])
def test_a_placeholder_count_is_unknown_and_only_the_input_is_priced(line):
    line["message"]["model"] = SONNET
    [call] = requests(transcript(line))
    assert (call.request.output_tokens, call.request.cost_usd) == (None, pytest.approx(30 / 1e6))
    assert call.request.unpriced == "output that the file does not count"


def test_an_unknown_model_has_no_cost_and_says_so():
    [call] = requests(transcript(says("Hi.", 1, model="my-model")))
    assert call.request.cost_usd is None and "my-model" in call.request.unpriced


def test_the_cost_that_a_stream_states_wins():
    reply = {"type": "assistant", "message": says("Hi.", 1, model=SONNET)["message"]}
    assert run_in(json_lines(reply, {"type": "result", "subtype": "success", "total_cost_usd": 2})).usage.cost_usd == 2


@pytest.mark.parametrize(
    ("provider", "cost"), [("openai", pytest.approx(0.00125 + 0.000125 + 0.001)), ("ollama", None)]
)
def test_a_rollout_is_priced_at_its_provider(provider, cost):
    usage = {"input_tokens": 2000, "cached_input_tokens": 1000, "output_tokens": 100}
    lines = {
        "session_meta": {"id": "s", "model_provider": provider},
        "turn_context": {"model": "gpt-5"},
        "token_usage_record": {"usage": usage},
    }
    assert run_in(json_lines(*({"type": kind, "payload": item} for kind, item in lines.items()))).usage.cost_usd == cost


@pytest.mark.parametrize("given", [900, 200_000, 200_001, 260_000, 272_000, 272_001])
@pytest.mark.parametrize(
    ("model", "provider", "tier"),
    [("claude-sonnet-4-5", "anthropic", {"inference_geo": "us"}), ("gpt-5.5", "openai", {})],
)
def test_rates_give_what_the_price_list_gives(given, model, provider, tier):
    usage = BilledUsage(given, 77, 500, 300, extras={"cache_write_1h_tokens": 100, "web_searches": 2}, tier=tier)
    ours, listed = list_price(model, usage, provider), price(model, usage, provider=provider)
    assert ours.usd and (ours.usd, ours.unpriced) == (pytest.approx(listed.usd), listed.unpriced)


@pytest.mark.parametrize(
    ("reason", "state", "truncated"),
    [("end_turn", "done", False), ("max_tokens", "done", True), ("refusal", "error", False)],
)
def test_a_reply_says_why_it_stopped(reason, state, truncated):
    [call] = requests(transcript(stopped(says("Hi.", 1, id="msg_1"), reason)))
    request = call.request
    assert (call.state, request.stop_reason, request.truncated, request.response_id) == (
        state,
        reason,
        truncated,
        "msg_1",
    )


def test_a_result_that_is_written_before_its_call_joins_it():
    run = transcript(returns("a", 1, "found"), returns("lost", 1), uses("a", 1, "Grep", {"pattern": "x"}))
    call, lost = tools(run)
    assert (call.name, call.arguments, call.result, call.state) == ("Grep", {"pattern": "x"}, "found", "done")
    assert (lost.id, lost.state) == ("lost", "done")


def codex_turn(thread, error=None):
    end = {"type": "turn.failed", "error": {"message": error}} if error else {"type": "turn.completed"}
    return [{"type": "thread.started", "thread_id": thread}, {"type": "turn.started"}, end]


def claude_turn(session, error=None):
    return [{"type": "result", "subtype": "success", "session_id": session, "is_error": bool(error), "result": error}]


@pytest.mark.parametrize("turn", [codex_turn, claude_turn])
def test_a_failed_turn_fails_the_run_unless_its_session_is_resumed_with_success(turn):
    resumed = run_in(json_lines(*turn("a", "no quota"), *turn("a")))
    assert resumed.error is None and "no quota" in resumed.notices[0]
    assert run_in(json_lines(*turn("a", "no quota"), *turn("b"))).error == "no quota"


@pytest.mark.parametrize("count", [10.0, "10"])
def test_a_count_may_have_a_point_or_quotes(count):
    assert transcript(says("Hi.", 1, usage={"input_tokens": count, "output_tokens": 1})).usage.input_tokens == 10
