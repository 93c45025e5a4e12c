import pytest

from tests.support.events import done, message, replied, requested, run_of, start, tool_result, wants


@pytest.mark.parametrize("is_reported", [True, False])
def test_the_same_call_is_counted_within_its_conversation(is_reported):
    events = []
    for chat in "ab":
        events.append(requested(f"{chat}0", messages=[message("user", f"Task {chat}")]))
        for turn in range(2):
            key, asked = f"{chat}_call_{turn}", wants(f"{chat}_call_{turn}", shelf="north")
            events.append(replied(f"{chat}{turn}", calls=[asked]))
            events += [start(key, shelf="north"), done(key)] if is_reported else []
            sent = [message("assistant", asked), tool_result(key, "ok")]
            events.append(requested(f"{chat}{turn + 1}", previous_id=f"{chat}{turn}", kept=1 + 2 * turn, messages=sent))
        events.append(replied(f"{chat}2"))
    assert [call.repeat for call in run_of(*events).calls.values() if not call.request] == [1, 2, 1, 2]
