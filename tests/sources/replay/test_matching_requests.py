"""Which recorded reply a request gets, and what a miss says."""

import json

import pytest

from tests.support.replaying import Recorded, body_of, request
from toolwatch.gate.policy import Miss

TOOL = {"type": "function", "function": {"name": "convert", "description": "Converts.", "parameters": {}}}


def chat(*results, system="Be brief.", task="Convert it.", id="call", **fields):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": task}]
    for number, result in enumerate(results):
        call = {"id": f"{id}{number}", "function": {"name": "convert", "arguments": f'{{"n": {number}}}'}}
        messages += [{"role": "assistant", "tool_calls": [call]}]
        messages += [{"role": "tool", "tool_call_id": call["id"], "content": result}]
    return request({"model": "m", "messages": messages, "tools": [TOOL], "temperature": 0} | fields)


def run_of(*requests):
    """Each is answered with its number."""
    recorded = Recorded()
    for number, asked in enumerate(requests, 1):
        recorded.exchange(asked, {"number": number})
    return recorded


def number(replayed):
    return json.loads(body_of(replayed))["number"]


def test_requests_match_in_any_order_and_each_reply_is_given_once():
    replay = run_of(chat(), chat(), chat("a")).replay()
    assert [number(replay.answer(asked)) for asked in (chat("a"), chat(), chat())] == [3, 1, 2]
    assert replay.answer(chat()) == Miss("it is sent more often than it was recorded")
    assert replay.answer(chat("a", "b")) == Miss("the recording ends before it")


def test_call_ids_choose_among_equal_requests_and_may_be_made_up():
    replay = run_of(chat("a", id="x"), chat("a", id="y")).replay()
    assert number(replay.answer(chat("a", id="y"))) == 2
    assert number(replay.answer(chat("a", id="made up", prompt_cache_key="random"))) == 1


def test_an_id_in_a_result_and_which_call_a_result_answers_both_count():
    def gemini(order, customer):
        calls = [{"functionCall": {"id": id, "name": "find", "args": {"q": id}}} for id in "ab"]
        results = [
            {"functionResponse": {"id": id, "name": "find", "response": {"id": customer + at, "name": "Ann"}}}
            for at, id in enumerate(order)
        ]
        return request({"contents": [{"role": "model", "parts": calls}, {"role": "user", "parts": results}]}, "gemini")

    replay = run_of(gemini("ab", 1)).replay()
    assert isinstance(replay.answer(gemini("ab", 2)), Miss)
    assert isinstance(replay.answer(gemini("ba", 1)), Miss)
    assert number(replay.answer(gemini("ab", 1))) == 1


@pytest.mark.parametrize(
    ("changed", "difference", "diff"),
    [
        (chat("1200.0"), "the result of convert", "- ValueError\n+ 1200.0"),
        (chat("ValueError", model="n"), "the model", "- m\n+ n"),
        (chat("ValueError", system="Be kind."), "the system prompt", "- Be brief.\n+ Be kind."),
        (chat("ValueError", task="Stop."), "the user's message", "- Convert it.\n+ Stop."),
        (chat("ValueError", temperature=1), "the setting temperature", "- 0\n+ 1"),
        (chat("ValueError", seed=7), "the setting seed", "- (nothing)\n+ 7"),
        (chat("ValueError", store=True), "the setting store", ""),
        (
            chat("ValueError", tools=[]),
            "the tool convert",
            '- {"description": "Converts.", "name": "convert", "parameters": {}}\n+ (nothing)',
        ),
        (chat("password=hunter22"), "the result of convert", "- ValueError\n+ password=***"),
    ],
)
def test_a_miss_says_what_differs(changed, difference, diff):
    replay = run_of(chat(), chat("ValueError"), chat("ValueError", "b")).replay()
    assert replay.answer(changed) == Miss(difference, diff, can_reuse=True)


def test_the_diff_of_a_long_result_is_short_and_stays_near_the_difference():
    miss = run_of(chat("x " * 9000 + "old" + " y" * 9000)).replay().answer(chat("x " * 9000 + "new" + " y" * 9000))
    before, after = "x " * 12, " y" * 12
    assert miss.diff == f"- …{before}old{after}…\n+ …{before}new{after}…"


def test_a_reused_reply_is_that_of_the_same_conversation_and_its_difference_is_asked_about_once():
    replay = run_of(chat("/tmp/a", id="x"), chat("/tmp/b", id="y"), chat("/tmp/b", "fine", id="y")).replay()
    reused = replay.decide(chat("/tmp/c", id="y"), "reuse")
    assert (number(reused), reused.reused) == (2, True)
    assert replay.answer(chat("/tmp/c", "broken", id="y")).diff == "- fine\n+ broken"
    later = replay.answer(chat("/tmp/c", "fine", id="y"))
    assert (number(later), later.reused) == (3, True)


def test_a_reply_to_another_step_or_in_another_form_is_never_reused():
    replay = run_of(chat("a")).replay()
    assert not replay.decide(chat(), "reuse").can_reuse
    assert not replay.decide(chat("a", stream=True), "reuse").can_reuse


def test_after_going_live_misses_go_live_and_matches_are_still_replayed():
    replay = run_of(chat("a"), chat(task="Another.")).replay()
    assert replay.decide(chat("b"), "live") is None
    assert replay.answer(chat("b", "c")) is None
    assert number(replay.answer(chat(task="Another."))) == 2


@pytest.mark.parametrize("result", ["a", "changed"])
def test_a_fork_goes_live_at_its_request_and_a_miss_before_it_is_still_a_miss(result):
    replay = run_of(chat(), chat("a"), chat("a", "b")).replay(live_from=2)
    assert isinstance(replay.answer(chat(task="Stop.")), Miss)
    assert number(replay.answer(chat())) == 1
    assert [replay.answer(chat(*[result, "new", "newer"][:count])) for count in (1, 2, 3)] == [None] * 3


def test_a_rate_limit_is_replayed_without_its_wait_and_a_lost_request_is_left_out():
    recorded = Recorded().exchange(chat(), b"", None, "ConnectError").exchange(chat(), {}, 429)
    replay = recorded.exchange(chat(), {"number": 3}).replay()
    limited = replay.answer(chat()).reply
    assert (limited["status"], limited["headers"]["retry-after-ms"]) == (429, "1")
    assert number(replay.answer(chat())) == 3


def test_going_live_from_a_stored_response_says_that_it_may_have_expired():
    def continued(text):
        return request({"model": "m", "input": text, "previous_response_id": "resp_1"}, "responses")

    recorded = run_of(continued("Yes."))
    replay = recorded.replay()
    assert "may have expired" in replay.answer(continued("No.")).diff
    assert replay.decide(continued("No."), "live") is None
    assert "may have expired" in recorded.replaying.events[0].content
