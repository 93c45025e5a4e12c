import json
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import given

from tests.support.chats import (
    LOG,
    LONG_SYSTEM,
    TOOLS,
    Chat,
    Provider,
    goes_in_circles,
    reads_a_log,
    tells_the_time,
)
from tests.support.events import event_lists, is_clean, run_of
from tests.support.streams import clock, json_lines, requests, run_in
from toolwatch.core.analysis.context import context_of, growth
from toolwatch.core.analysis.findings import findings
from toolwatch.core.model.run import Limits
from toolwatch.protocol.http_steps import HttpStep
from toolwatch.protocol.recognising import recognise
from toolwatch.sources.model_apis.traffic import ModelTraffic

SHARED = Path(__file__).parents[4] / "shared"
SESSIONS = sorted(path for path in SHARED.glob("streams/*.jsonl") if path.stem != "made_cursor")


def kinds(provider, **options):
    return [finding.kind for finding in findings(provider.run(**options))]


def test_a_result_that_the_cache_served_at_first_is_counted_only_where_it_did_not():
    chat = Chat(Provider(caches=True))
    chat.call("read_logs", LOG)
    for number in range(8):
        chat.system += "!" * (number >= 5)
        chat.call("check", f"Host {number} is fine.", host=number)
    (finding,) = (finding for finding in findings(chat.provider.run()) if finding.kind == "resent_result")
    assert "sent again 3 times without the cache (#7 to #9)" in finding.text


def test_a_large_result_that_is_sent_again_is_named_with_what_it_wasted():
    run = reads_a_log(Provider()).run()
    (finding,) = findings(run)
    assert finding.text == (
        "read_logs returned about 15,000 tokens, which were sent again 8 times (#3 to #10): 88% of all input."
    )
    assert finding.requests == tuple(f"request_{number}" for number in range(3, 11))
    assert finding.cost_usd == pytest.approx(8 * len(LOG) / 4 / 1e6, rel=0.05)


@pytest.mark.parametrize("provider", [reads_a_log(Provider(caches=True), 30), reads_a_log(Provider(), 2)])
def test_a_large_result_that_is_cached_or_seldom_sent_is_no_finding(provider):
    assert kinds(provider) == []


def test_a_result_that_the_program_takes_out_again_is_no_finding():
    chat = Chat(Provider())
    chat.call("read_logs", LOG)
    for number in range(8):
        chat.call("check", "Fine.", host=number)
        chat.messages[2] = chat.messages[2] | {"content": "(removed)"}
    assert kinds(chat.provider) == []


@pytest.mark.parametrize("caches", [False, True])
def test_a_long_ordinary_conversation_has_no_findings(caches):
    chat = Chat(Provider(caches), task=LOG, system=LONG_SYSTEM)
    for number in range(40):
        chat.call("read", LOG[: 100 * number], path=number)
        chat.call("edit", "Done.", line=number)
        chat.call("test", "1 failed")
        if number % 10 == 9:
            chat.answer(then="Go on.")
    assert kinds(chat.provider) == []


def test_a_broken_cache_is_shown_with_the_text_that_changed():
    (finding,) = findings(tells_the_time(Provider(caches=True)).run())
    assert finding.text.startswith(
        "A change in the system prompt broke the prompt cache 4 times (#2 to #5), for about 14,000 tokens: "
        "It is 12:[-00-]{+01+}. You look"
    )
    assert finding.cost_usd == pytest.approx(0.9 * finding.tokens / 1e6)


def test_reordered_tools_and_an_edited_message_break_the_cache():
    chat = Chat(Provider(caches=True), task=f"Step 1. {LOG}")
    chat.answer(then="Sure?")
    chat.answer(then="Really?")
    chat.messages[0] = {"role": "user", "content": f"Step 3. {LOG}"}
    chat.answer(then="Well?")
    chat.answer(tools=TOOLS[::-1])
    texts = sorted(finding.text for finding in findings(chat.provider.run()))
    assert [text.partition(" broke")[0] for text in texts] == [
        "A change in an earlier message",
        "A change in the tool definitions",
    ]
    assert "Step [-1-]{+3+}." in texts[0]


@pytest.mark.parametrize("change", ["handoff", "compaction", "end of the prompt", "no cache"])
def test_a_change_that_is_meant_or_harmless_is_no_broken_cache(change):
    chat = Chat(Provider(caches=change != "no cache"), system=LONG_SYSTEM)
    chat.call("read", LOG if change == "compaction" else "Fine.")
    chat.call("list", "Nothing.")
    if change == "handoff":
        chat.system = "Refunds go through billing only. " * 500
    elif change == "compaction":
        chat.system, chat.messages = f"Summary. {LONG_SYSTEM}", chat.messages[-2:]
    else:
        chat.system = f"Noon. {LONG_SYSTEM}" if change == "no cache" else f"{LONG_SYSTEM} Noon."
    chat.answer()
    assert kinds(chat.provider) == []


def test_a_loop_and_a_reply_that_was_cut_short_come_dearest_first():
    loop, cut = findings(goes_in_circles(Provider()).run())
    assert loop.text == (
        "search was called 5 times with the same arguments and the same error (repeated in #2 to #5): "
        '"Error: no such index"'
    )
    assert cut.text == 'A reply of gpt-5 was cut short after 20 tokens (#6), with the stop reason "length".'
    assert loop.cost_usd > cut.cost_usd > 0


def test_two_calls_in_turn_are_a_loop_while_the_run_goes_on():
    chat = Chat(Provider())
    for _ in range(5):
        chat.call("open", "Opened.")
        chat.call("close", "Closed.")
    (finding,) = findings(chat.provider.run(over=False))
    assert "in turn with close" in finding.text


@pytest.mark.parametrize("results", [["pending"] * 8 + ["done"], [f"{n}%" for n in range(9)]])
def test_polling_is_no_loop_at_any_moment(results):
    chat = Chat(Provider())
    for result in results:
        chat.call("sleep", "ok")
        chat.call("get_job", result, id=7)
        assert kinds(chat.provider, over=False) == []
    chat.answer()
    assert kinds(chat.provider) == []


def test_polling_that_never_got_an_answer_is_a_loop_once_the_run_is_over():
    chat = Chat(Provider())
    for _ in range(8):
        chat.call("get_job", "pending")
    assert (kinds(chat.provider, over=False), kinds(chat.provider)) == ([], ["loop"])


def test_the_same_call_in_other_conversations_or_for_new_questions_is_no_loop():
    provider = Provider()
    long_chat = Chat(provider)
    for _ in range(6):
        for chat in (Chat(provider), long_chat):
            chat.call("weather", "Sunny.")
            chat.answer(then="And now?")
    assert kinds(provider) == []


def test_a_reply_of_one_token_was_meant_to_stop():
    chat = Chat(Provider())
    chat.answer("A", stop="length", max_tokens=1)
    assert kinds(chat.provider) == []


def test_a_run_that_has_dropped_its_messages_has_the_same_findings_and_context():
    provider = reads_a_log(goes_in_circles(tells_the_time(Provider())), 60)
    whole, trimmed = provider.run(), provider.run(limits=Limits(held_bytes=300_000))
    assert not requests(trimmed)[12].request.messages
    assert findings(trimmed) == findings(whole) != []
    assert context_of(requests(trimmed)[-1].request) == context_of(requests(whole)[-1].request)


def test_the_context_is_measured_before_values_are_cut_and_adds_up_to_the_count():
    chat = Chat(Provider(), system=LOG * 5)
    chat.call("read_logs", LOG * 15)
    chat.answer()
    run = chat.provider.run()
    request = requests(run)[-1].request
    tokens = {part.label: part.tokens for part in context_of(request).parts}
    assert sum(tokens.values()) == request.input_tokens
    assert tokens["result of read_logs"] / tokens["system prompt"] == pytest.approx(3, rel=0.01)
    assert [step.tokens for step in growth(run, request)] == [call.request.input_tokens for call in requests(run)]


def test_a_recording_without_sizes_has_its_findings():
    provider = reads_a_log(Provider())
    expected = findings(provider.run())
    for event in provider.events:
        for message in (event.metadata or {}).get("messages", []):
            message["parts"][0].pop("chars", None)
    assert findings(provider.run()) == expected


def claude_session(inputs, cached):
    yield {"type": "user", "sessionId": "s", "uuid": "u", "message": {"role": "user", "content": "Why so slow?"}}
    for number, tokens in enumerate(inputs):
        read = inputs[number - 1] if cached and number else 0
        usage = {"input_tokens": tokens - read, "cache_read_input_tokens": read, "output_tokens": 20}
        use = {"type": "tool_use", "id": f"t{number}", "name": "Read", "input": {"file_path": f"{number}.log"}}
        reply = {"id": f"m{number}", "model": "claude-sonnet-4-5", "content": [use], "usage": usage}
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": "Fine." if number else LOG}
        for kind, message in (("assistant", reply), ("user", {"content": [result]})):
            line = {"type": kind, "sessionId": "s", "uuid": f"{kind}{number}", "timestamp": clock(number)}
            yield line | {"message": message | {"role": kind}}


@pytest.mark.parametrize(
    ("inputs", "cached", "expected"),
    [
        ([9_000, *range(24_000, 24_300, 50)], False, ["resent_result"]),
        ([9_000, *range(24_000, 24_300, 50)], True, []),
        ([9_000, 24_000, *range(10_000, 10_300, 50)], False, []),
    ],
    ids=["sent again", "cached", "compacted"],
)
def test_a_transcript_shows_a_large_result_by_how_the_input_grew(inputs, cached, expected):
    run = run_in(json_lines(*claude_session(inputs, cached)))
    assert [finding.kind for finding in findings(run)] == expected
    parts = context_of(requests(run)[1].request).parts
    assert [part.tokens for part in parts] == [9_000, 14_980, 20]
    assert parts[1].label == "result of Read"


@pytest.mark.parametrize("path", SESSIONS, ids=lambda path: path.stem)
def test_real_sessions_have_no_findings(path):
    run = run_in(path)
    assert findings(run) == []
    for call in requests(run):
        if call.request.input_tokens:
            assert sum(part.tokens for part in context_of(call.request).parts) == call.request.input_tokens


@pytest.mark.parametrize("path", sorted(SHARED.glob("model_replies/*.json")), ids=lambda path: path.stem)
def test_real_exchanges_have_no_findings(path):
    events = []
    traffic = ModelTraffic(events.append)
    for number, exchange in enumerate(json.loads(path.read_text())):
        url, head = exchange["url"], {"status": exchange["status"]}
        api, body = recognise(urlsplit(url).path, json.dumps(exchange["request"]).encode)
        traffic.read(HttpStep("request", str(number), 0.0, body, {"api": api, "url": url}))
        traffic.read(HttpStep("response", str(number), 0.0, details=head))
        traffic.read(HttpStep("data", str(number), 0.0, exchange["body"].encode()))
        traffic.read(HttpStep("end", str(number), 0.0, details={}))
    traffic.close()
    run = run_of(*events)
    assert run.requests
    assert findings(run) == []


def test_a_rollout_shows_a_large_result_and_a_loop():
    lines = [("session_meta", {"id": "s", "cwd": "/shop"}), ("turn_context", {"model": "gpt-5"})]
    lines.append(("event_msg", {"type": "user_message", "message": "Why so slow?"}))
    for number, tokens in enumerate([9_000, *range(24_000, 24_300, 50)]):
        command, output = ("cat log", LOG) if number == 0 else ("ls", "log")
        call = {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": command})}
        result = {"type": "function_call_output", "output": f"Process exited with code 0\nOutput:\n{output}"}
        usage = {"last_token_usage": {"input_tokens": tokens, "cached_input_tokens": 0, "output_tokens": 20}}
        lines += [("response_item", item | {"call_id": f"c{number}"}) for item in (call, result)]
        lines.append(("event_msg", {"type": "token_count", "info": usage}))
    records = ({"timestamp": clock(at), "type": kind, "payload": payload} for at, (kind, payload) in enumerate(lines))
    assert sorted(finding.kind for finding in findings(run_in(json_lines(*records)))) == ["loop", "resent_result"]


@given(event_lists)
def test_any_events_can_be_analysed(events):
    run = run_of(*events)
    assert all(is_clean(finding.text) for finding in findings(run))
    for call in requests(run):
        if context := context_of(call.request):
            assert sum(part.tokens for part in context.parts) == context.tokens
