import pytest

from tests.support.chats import Chat, Provider, said
from tests.support.events import replied, requested, run_of
from tests.support.streams import requests


def conversations(provider):
    """For each request, the number of its conversation's first."""
    return [int(call.request.conversation.removeprefix("request_")) for call in requests(provider.run())]


@pytest.mark.parametrize("tasks", [("North?", "South?"), ("North?", "North?")], ids=["two tasks", "one task"])
def test_chats_that_share_a_setup_and_get_the_same_replies_stay_apart(tasks):
    provider = Provider()
    for task in tasks:
        chat = Chat(provider, task)
        chat.call("scan", "Full.")
        chat.answer(then="Sure?")
        chat.answer()
    assert conversations(provider) == [1, 1, 1, 4, 4, 4]


@pytest.mark.parametrize("replies", [("Yes.", "No."), ("Yes.", "Yes.")])
def test_interleaved_chats_of_one_task_each_keep_their_requests(replies):
    provider = Provider()
    chats = [Chat(provider), Chat(provider)]
    for _ in range(3):
        for chat, reply in zip(chats, replies, strict=True):
            chat.answer(reply, then="Sure?")
    found = conversations(provider)
    assert sorted(found) == [1, 1, 1, 2, 2, 2]
    assert replies[0] == replies[1] or found == [1, 2] * 3


def test_a_new_system_prompt_a_retry_and_a_window_end_no_conversation():
    provider = Provider()
    chat = Chat(provider)
    for number in range(4):
        chat.system, chat.messages = f"Step {number}", chat.messages[-3:]
        chat.answer(status=429)
        chat.answer("Yes.", then=f"And {number}?")
    assert conversations(provider) == [1] * 8


def test_examples_in_a_prompt_are_no_reply_even_if_the_model_gives_the_same():
    provider = Provider()
    for text in ("Good.", "Great.", "Fine."):
        examples = [said("user", "Lovely."), said("assistant", "positive")]
        provider.ask([*examples, said("user", text)], said("assistant", "positive"))
    assert conversations(provider) == [1, 2, 3]


def test_a_judge_that_quotes_an_answer_has_a_conversation_of_its_own():
    provider = Provider()
    Chat(provider).answer("The disk is full.")
    Chat(provider, "Is this right? The disk is full.").answer("Yes.")
    assert conversations(provider) == [1, 2]


def test_a_framework_may_add_the_result_to_the_reply():
    provider, messages = Provider(), [said("user", "Go.")]
    for number in range(4):
        provider.ask(messages, said("assistant", f"Action: scan {number}"))
        messages.append(said("assistant", f"Action: scan {number}\nObservation: full"))
    assert conversations(provider) == [1] * 4


def test_a_turn_that_is_asked_for_again_stays_in_its_conversation():
    provider = Provider()
    chat = Chat(provider)
    chat.answer(then="Sure?")
    chat.answer("Yes.")
    chat.messages.pop()
    chat.answer("No.")
    assert conversations(provider) == [1, 1, 1]


def test_a_transcript_has_a_conversation_for_each_agent():
    threads = {"a": (None, None), "b": ("task", "x"), "c": ("task", "y"), "d": ("task", "x"), "e": (None, None)}
    events = []
    for id, (parent, thread) in threads.items():
        events += [requested(id, parent=parent, thread=thread, calls_reported=True), replied(id)]
    assert [call.request.conversation for call in requests(run_of(*events))] == list("abcba")


def test_a_request_has_its_settings_and_not_its_labels():
    provider = Provider()
    Chat(provider).answer(temperature=0, user="u17", stream=False, options={"num_ctx": 8})
    assert requests(provider.run())[0].request.settings == {"temperature": 0, "num_ctx": 8}
