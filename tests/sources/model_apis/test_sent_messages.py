import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.api_replies import CALL, TEXT, chat_message, responses
from tests.support.events import run_of
from tests.support.reply_server import whole
from toolwatch.core.analysis.conversation import conversation
from toolwatch.sources.model_apis import sent_messages

OK, BUSY = whole(chat_message(content="Yes.")), whole({"error": "Busy."}, 429)
TOOLS = [{"type": "function", "function": {"name": "scan"}}]


def said(role, text):
    return {"role": role, "content": text}


def call(id):
    return {"id": id, "function": {"name": "scan", "arguments": "{}"}}


def turn(id):
    return [{"role": "assistant", "tool_calls": [call(id)]}, {"role": "tool", "tool_call_id": id, "content": "Full."}]


def restored(exchanges):
    """Each request's system prompt and the text of its messages, put together again from the events."""
    run = run_of(*exchanges.events)
    sent = [conversation(run, call) for call in run.calls.values()]
    assert not any(one.missing for one in sent)
    return [(one.system or "", [message["parts"][0]["text"] for message in one.messages]) for one in sent]


@pytest.mark.parametrize(
    "as_sent",
    [
        lambda number, talk: [said("user", f"Step {number}."), *talk],
        lambda number, talk: [said("user", "Go."), *talk[-40:]],
        lambda number, talk: talk[-40:],
        lambda number, talk: [said("user", "Go."), *talk, said("user", f"{number} steps are done.")],
    ],
    ids=["step counter", "window after the task", "window", "reminder at the end"],
)
def test_a_message_is_stored_once_wherever_it_stands(exchanges, as_sent):
    talk, expected = [], []
    for number in range(60):
        talk += [said("assistant", "Yes."), said("user", f"Shelf {number}.")]
        exchanges.make("chat", {"messages": as_sent(number, talk)}, OK)
        expected.append(("", [message["content"] for message in as_sent(number, talk)]))
    stored = json.dumps([request.start for request in exchanges.requests()])
    assert [stored.count(f"Shelf {number}.") for number in range(60)] == [1] * 60
    assert restored(exchanges) == expected


def test_a_document_that_many_questions_share_is_stored_once(exchanges):
    for number in range(5):
        messages = [said("user", f"Case {number}."), said("user", "The manual."), said("user", f"Question {number}?")]
        exchanges.make("chat", {"messages": messages}, OK)
    assert json.dumps([request.start for request in exchanges.requests()]).count("The manual.") == 1


def test_interleaved_conversations_of_200_turns_are_stored_once(exchanges):
    talks = {name: [said("system", "Be brief."), said("user", name)] for name in ("north", "south")}
    for number in range(200):
        for name, messages in talks.items():
            exchanges.make("chat", {"messages": messages, "tools": TOOLS}, OK)
            messages += [said("assistant", "Yes."), said("user", f"{name} {number}.")]
    stored = json.dumps([request.start for request in exchanges.requests()])
    assert [stored.count(text) for text in ("north 0.", "south 100.", "Be brief.", "scan")] == [1, 1, 1, 1]


def test_a_moving_cache_marker_and_a_changing_system_prompt_do_not_repeat_the_history(exchanges):
    def marked(text):
        return said("user", [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}])

    exchanges.make("anthropic", {"system": "It is noon.", "messages": [marked("One")]}, whole({}))
    messages = [said("user", "One"), said("assistant", "Yes."), marked("Two")]
    start = exchanges.make("anthropic", {"system": "It is late.", "messages": messages}, whole({})).start
    assert (start["previous_id"], start["kept"], start["system"]) == ("request_1", 1, "It is late.")


def test_a_retry_points_at_the_attempt_that_failed(exchanges):
    first, second = [said("user", "Go.")], [said("user", "Go."), *turn("c1")]
    for messages, reply in [(first, OK), (second, BUSY), (second, BUSY), (second, OK), (second + turn("c2"), OK)]:
        exchanges.make("chat", {"messages": messages}, reply)
    links = [
        (row.start["previous_id"], row.start["kept"], len(row.start["messages"])) for row in exchanges.requests()[1:]
    ]
    assert links == [("request_1", 1, 2), ("request_2", 3, 0), ("request_3", 3, 0), ("request_4", 3, 2)]


def test_conversations_that_begin_alike_are_told_apart_by_their_calls(exchanges):
    for id in "ab":
        exchanges.make("chat", {"messages": [said("user", "Go.")]}, whole(chat_message(tool_calls=[call(id)])))
    starts = [exchanges.make("chat", {"messages": [said("user", "Go."), *turn(id)]}, OK).start for id in "ab"]
    assert [start["previous_id"] for start in starts] == ["request_1", "request_2"]


def test_a_conversation_that_is_run_again_has_its_results_again(exchanges):
    for _ in range(2):
        exchanges.make("chat", {"messages": [said("user", "Go.")]}, whole(chat_message(tool_calls=[call("")])))
        start = exchanges.make("chat", {"messages": [said("user", "Go."), *turn("")]}, OK).start
    assert (start["previous_id"], [message["role"] for message in start["messages"]]) == (
        "request_3",
        ["assistant", "tool"],
    )


def test_a_reply_that_the_provider_stored_joins_the_conversation(exchanges):
    exchanges.make("responses", {"input": "Go."}, responses(True))
    body = {
        "previous_response_id": "resp_1",
        "input": [{"type": "function_call_output", "call_id": "c1", "output": "Full."}],
    }
    start = exchanges.make("responses", body, BUSY).start
    assert (start["previous_id"], start["kept"]) == ("request_1", 1)
    assert [message["parts"] for message in start["messages"]] == [
        [{"type": "text", "text": TEXT}, {"type": "tool_call", "id": "c1", **CALL}],
        [{"type": "tool_result", "id": "c1", "name": CALL["name"], "result": "Full."}],
    ]
    again = exchanges.make("responses", body, responses(False)).start
    assert (again["previous_id"], again["kept"], again["messages"]) == ("request_2", 3, [])


conversations = st.lists(st.tuples(st.sampled_from(["user", "assistant"]), st.sampled_from("abc")), max_size=8)


@given(st.lists(st.tuples(st.sampled_from(["", "S", "T"]), conversations, st.booleans()), max_size=12), st.booleans())
def test_whatever_is_sent_can_be_put_together_again(exchanges, monkeypatch, asked, forgetful):
    monkeypatch.setattr(sent_messages, "MAX_KEYS", 3 if forgetful else 1000)
    exchanges = type(exchanges)()
    for system, messages, fails in asked:
        body = {"messages": [said("system", system), *(said(*message) for message in messages)]}
        exchanges.make("chat", body, BUSY if fails else OK)
    assert restored(exchanges) == [(system, [text for _, text in talk]) for system, talk, _ in asked]
    assert len(exchanges.traffic._sent_messages._index) <= sent_messages.MAX_KEYS


def test_threads_may_report_at_once(exchanges):
    def talk(name):
        messages = [said("user", name)]
        for _ in range(20):
            exchanges.answer(exchanges.begin("chat", {"messages": messages}), OK)
            messages += [said("assistant", "Yes."), said("user", name)]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(talk, "abcdefgh"))
    rows = exchanges.requests()
    assert ([row.state for row in rows], max(len(row.start["messages"]) for row in rows)) == (["done"] * 160, 2)
