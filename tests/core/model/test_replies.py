import pytest

from tests.support.events import ended, replied, requested, run_of, said, user_said, wrote
from toolwatch import StreamEvent
from toolwatch import StreamEventType as Type
from toolwatch.core.model.replies import StreamedText

END = StreamEvent(Type.STREAM_END)


def texts(*events):
    return [reply.text for reply in run_of(*events).replies]


@pytest.mark.parametrize(
    "events",
    [
        [wrote("r", "All "), wrote("r", "done."), replied("r"), said("All done."), END],
        [wrote("r", "All "), said("All "), wrote("r", "done."), said("done."), replied("r"), END],
        [said("All "), said("done."), wrote("r", "All "), END, wrote("r", "done."), replied("r")],
        [wrote("r", "All done."), replied("r")],
    ],
)
def test_text_that_comes_both_ways_shows_once_at_every_moment(events):
    events = [requested("r"), *events]
    assert all(len(texts(*events[:count])) == 1 for count in range(2, len(events) + 1))
    assert (texts(*events), run_of(*events).answer) == (["All done."], "All done.")


def test_a_model_that_repeats_itself_is_shown_twice():
    events = [event for key in "ab" for event in (requested(key), wrote(key, "Yes."), replied(key), said("Yes."), END)]
    assert texts(*events) == ["Yes.", "Yes."]


def test_long_replies_that_begin_alike_keep_their_own_ends():
    first, second = "x" * 500 + "1", "x" * 500 + "2"
    events = requested("a"), wrote("a", first), replied("a"), said(second), END
    assert texts(*events) == [first, second]


def test_a_framework_may_report_only_the_end_of_the_text():
    run = run_of(requested("a"), wrote("a", "Thought: easy\nFinal Answer: 42\n"), replied("a"), said("42"), END)
    assert (len(run.replies), run.answer) == (1, "42")


def test_a_stream_that_was_cut_gives_way_to_its_retry():
    cut = requested("a"), wrote("a", "All d"), replied("a", error="connection lost")
    assert texts(*cut, requested("b"), wrote("b", "All done.")) == ["All done."]
    assert run_of(*cut).calls["a"].request.text == "All d"


def test_the_answer_is_the_frameworks_or_else_the_last_top_level_requests():
    later = [requested("a"), wrote("a", "A title"), requested("b", parent="call"), wrote("b", "nested")]
    assert run_of(*later).answer == "A title"
    assert run_of(said("The answer"), END, *later).answer == "The answer"


@pytest.mark.parametrize("end", [ended(), replied("b", interrupted=True), replied("b", error="connection lost")])
@pytest.mark.parametrize("passed_on", [[], [said("The total is")]])
def test_text_that_broke_off_is_no_answer(end, passed_on):
    cut = [requested("b"), wrote("b", "The total is"), *passed_on, end]
    assert run_of(*cut).answer is None
    assert run_of(requested("a"), wrote("a", "Hello."), replied("a"), *cut).answer == "Hello."
    assert run_of(*cut, END, requested("c"), wrote("c", "It is 42."), replied("c")).answer == "It is 42."


def test_a_text_that_the_framework_gives_after_its_request_was_left_early_is_the_answer():
    assert run_of(requested("a"), wrote("a", "42"), replied("a", interrupted=True), said("42"), END).answer == "42"


def test_parallel_sub_agents_of_one_name_keep_their_texts_apart():
    def piece(text, parent):
        return said(text, agent="helper", parent_id=parent)

    end_of_a = StreamEvent(Type.STREAM_END, metadata={"parent_id": "a"}, agent_id="helper")
    events = piece("no", "a"), piece("so", "b"), piece("rth", "a"), end_of_a, piece("uth", "b")
    assert texts(*events) == ["north", "south"]


def test_the_users_messages_join_the_replies_but_are_no_answer():
    run = run_of(user_said("Hi"), said("Hello"), user_said("Bye"))
    assert [(reply.text, reply.user) for reply in run.replies] == [("Hi", True), ("Hello", False), ("Bye", True)]
    assert run.answer == "Hello"


def test_a_token_does_not_copy_the_text_before_it_and_both_ends_are_kept():
    text, copies = StreamedText().plus("start ", 10_000), 0
    for number in range(20_000):
        before, text = text, text.plus(f"{number} ", 10_000)
        copies += text.settled is not before.settled
    assert copies < 100 and len(str(text)) < 13_000
    assert str(text).startswith("start 0 1") and str(text).endswith("19998 19999 ")
