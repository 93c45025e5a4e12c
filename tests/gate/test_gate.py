"""The gate's decisions, from the steps of HTTP exchanges, with a clock of the test's own."""

import json

import pytest

from toolwatch.gate.gate import Gate
from toolwatch.gate.policy import Miss, Replayed
from toolwatch.gate.settings import GateSettings, GivenPrice
from toolwatch.protocol.controls import DecideMiss, LetOneThrough, Pause, RaiseLimit, StopRun
from toolwatch.protocol.http_steps import HttpStep
from toolwatch.sources.model_apis.gate_access import GateAccess
from toolwatch.sources.model_apis.traffic import ModelTraffic

TASK = {"role": "user", "content": "Go"}
RECORDED = {"status": 200, "headers": {}, "body": "{}"}


class Gated:
    def __init__(self, limits=None, **settings):
        self.events, self.verdicts, self.kept, self.now = [], {}, [], 0.0
        self.gate = Gate(GateSettings(limits or {}, **settings), self.events.append, lambda: self.now)
        access = GateAccess(self.gate, self._take, keep_exchange=self.kept.append)
        self.traffic = ModelTraffic(self.events.append, access)

    def ask(self, *names, messages=(TASK,), model="gpt-4o", api="chat"):
        body = json.dumps({"model": model, "messages": messages}).encode()
        for name in names:
            details = {"api": api, "url": "https://api.openai.com/v1/chat/completions", "asks": True}
            self.traffic.read(HttpStep("request", name, self.now, body, details))

    def begin(self, name, status=200):
        self.traffic.read(HttpStep("response", name, self.now, b"", {"status": status}))

    def finish(self, name, tokens=(10, 10), status=200, message=None, **more):
        usage = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], **more.pop("usage", {})}
        choice = {"message": message or {"content": "Hi"}, "finish_reason": "stop"}
        self.begin(name, status)
        body = json.dumps({"choices": [choice], "usage": usage, **more}).encode()
        self.traffic.read(HttpStep("data", name, self.now, body))
        self.traffic.read(HttpStep("end", name, self.now, b"", {}))

    def withdraw(self, name):
        self.traffic.read(HttpStep("end", name, self.now, b"", {"closed": True}))

    @property
    def sent(self):
        return "".join(name for name, reply in self.verdicts.items() if reply is None)

    @property
    def state(self):
        return self.of("gate_state")[-1].metadata

    def of(self, kind):
        return [event for event in self.events if event.type == kind]

    def _take(self, verdict):
        assert verdict.exchange not in self.verdicts
        self.verdicts[verdict.exchange] = verdict.reply


def test_a_pause_lets_one_through_at_a_time_and_skips_a_withdrawn_request():
    run = Gated(paused=True, can_ask=True)
    run.ask(*"abcd")
    run.withdraw("a")
    assert run.verdicts == {}
    run.gate.control(LetOneThrough())
    assert run.sent == "b"
    run.gate.control(Pause(False))
    assert run.sent == "bcd"
    assert run.kept == run.of("model_cost") == []


def test_a_limit_asks_and_is_raised_or_stops_the_run():
    run = Gated({"max_requests": 2}, can_ask=True)
    run.ask(*"abcde")
    assert (run.sent, run.state["asking"], run.state["raise_to"]) == ("ab", "max_requests", 4)
    run.gate.control(RaiseLimit())
    assert (run.sent, run.state["request_id"]) == ("abcd", "request_e")
    run.gate.control(StopRun())
    assert (run.verdicts["e"]["status"], run.state["stopped_by"]) == (400, "max_requests")
    run.finish("e", status=400)
    assert (run.state["limits"][0]["used"], run.kept) == (4, [])


def test_a_question_stops_the_run_when_the_keys_are_lost():
    run = Gated({"max_requests": 1}, can_ask=True)
    run.ask(*"ab")
    run.gate.lose_keys()
    assert (run.sent, run.gate.stopped_by) == ("a", "max_requests")


def test_requests_run_together_far_from_a_limit_and_in_turn_near_it():
    run = Gated({"max_tokens": 450_000})
    run.ask(*"abcdefgh")
    assert run.sent == "a"
    run.finish("a", (99_000, 1_000))
    assert run.sent == "abcde"
    for name in "bcde":
        run.finish(name, (99_000, 1_000))
    assert (run.sent, run.gate.stopped_by) == ("abcde", "max_tokens")


def test_a_reply_that_the_program_leaves_unread_is_not_waited_for_for_ever():
    run = Gated({"max_tokens": 1_000})
    run.ask(*"ab")
    run.now = 600.0
    run.gate.tick()
    run.begin("a")
    assert run.sent == "a"
    run.now += 6
    run.gate.tick()
    assert run.sent == "ab"


def test_thinking_that_shows_only_in_the_total_counts():
    run = Gated({"max_tokens": 500})
    run.ask("a", model="gemini-2.5-pro")
    run.finish("a", usage={"total_tokens": 520})
    assert run.state["limits"][0]["used"] == 520


def test_a_failed_request_spends_nothing_and_a_given_price_comes_before_the_list():
    run = Gated({"max_cost": 1}, prices={"gpt-4o": GivenPrice(2, 4, 1)})
    run.ask(*"ab")
    run.finish("a", status=429)
    run.finish("b", (200_000, 100_000), usage={"prompt_tokens_details": {"cached_tokens": 100_000}})
    assert run.state["limits"] == [{"name": "max_cost", "limit": 1, "used": 0.7, "estimated": False}]


def test_a_cost_that_is_a_lower_bound_is_marked_and_named_once():
    run = Gated({"max_cost": 1})
    for name in "ab":
        run.ask(name, model="gpt-3.5-turbo")
        run.finish(name, service_tier="priority")
    assert run.state["limits"][0]["estimated"]
    assert ["the surcharge" in event.content for event in run.of("notice")] == [True]


def test_a_request_that_cannot_be_read_is_limited_too():
    run = Gated({"max_requests": 1})
    run.ask(*"ab", api="unread")
    assert (run.sent, run.gate.stopped_by) == ("a", "max_requests")


def converse(run, name, steps, keep=99, has_ids=False):
    """Returns how many of its requests were sent. Ollama and Gemini give calls no ids."""
    turns = []
    for number, (tool, result) in enumerate(steps):
        run.ask(exchange := f"{name}{number}", messages=[TASK, *turns[-keep:]])
        if run.verdicts[exchange]:
            return number
        id = exchange if has_ids else None
        said = {"role": "assistant", "tool_calls": [{"id": id, "function": {"name": tool, "arguments": "{}"}}]}
        run.finish(exchange, message=said)
        turns += [said, {"role": "tool", "tool_call_id": id, "content": result}]
    return len(steps)


def test_repeats_count_cycles_and_outlast_a_trimmed_history():
    assert converse(Gated({"max_repeats": 3}), "a", [("edit", "ok"), ("test", "fails")] * 9) == 5
    assert converse(Gated({"max_repeats": 6}), "a", [("test", "fails")] * 20, keep=4, has_ids=True) == 7


@pytest.mark.parametrize("keep", [2, 4])
def test_a_loop_is_stopped_where_every_request_is_the_same(keep):
    assert converse(Gated({"max_repeats": 6}), "a", [("test", "fails")] * 20, keep) == 7
    assert converse(Gated({"max_repeats": 6}), "a", [("edit", "ok"), ("test", "fails")] * 9, keep) == 8


def test_equal_conversations_without_ids_are_no_loop():
    run, steps = Gated({"max_repeats": 3}), [("test", "fails")] * 3
    assert [converse(run, name, steps, keep=2) for name in "abcde"] == [3] * 5
    said = {"role": "assistant", "tool_calls": [{"function": {"name": "test", "arguments": "{}"}}]}
    run = Gated({"max_repeats": 3})
    for turn in range(3):
        names = [f"{name}{turn}" for name in "abcde"]
        run.ask(*names, messages=[TASK, said, {"role": "tool", "content": "fails"}] if turn else [TASK])
        for name in names:
            run.finish(name, message=said)
    assert run.gate.stopped_by is None


def test_something_new_ends_the_repeats_and_conversations_count_apart():
    run = Gated({"max_repeats": 3})
    steps = [step for number in range(4) for step in [("edit", str(number)), *[("test", "fails")] * 2]]
    assert [converse(run, name, steps) for name in "abc"] == [12, 12, 12]


class Recording:
    is_live = False

    def answer(self, request):
        if request.fields["model"] == "known":
            return Replayed(RECORDED, 0.5)
        return None if self.is_live else Miss("the model")

    def decide(self, request, choice):
        self.is_live = True


def test_a_replayed_request_uses_no_limit_and_a_miss_waits_for_the_person():
    run = Gated({"max_requests": 2}, replay=Recording(), can_ask=True)
    run.ask(*"ab")
    run.ask(*"cde", model="known")
    run.finish("c")
    assert (run.verdicts, run.state["asking"]) == (dict.fromkeys("cde", RECORDED), "replay_miss")
    assert [event.metadata["cost_usd"] for event in run.of("model_cost")] == [0]
    assert [exchange.replayed for exchange in run.kept] == [True]
    run.gate.control(DecideMiss("request_a", "live"))
    assert run.sent == "ab"


def test_a_miss_stops_a_run_that_cannot_ask():
    run = Gated(replay=Recording())
    run.ask("a")
    assert (run.sent, run.gate.stopped_by) == ("", "replay_miss")
