"""The events of a run that works through many cases, each a conversation of its own."""

from tests.support.events import done, failed, message, priced, replied, requested, start, tool_result, wants, wrote
from toolwatch import StreamEvent, StreamEventType


def case(n, at=0.0, task=None, answer="Approved", result="in stock", error=None, group=None, **sent):
    """Two requests with a call of `look_up` between them. `sent` may have `model`, `system`, `tools` and `settings`."""
    first, second, call = f"r{n}a", f"r{n}b", wants(f"call-{n}", "look_up", order=n)
    task = message("user", task or f"Decide on the refund of order {n}")
    turn = [message("assistant", call), tool_result(call["id"], error or result)]
    return [
        requested(first, at=at, messages=[task], group=group, **sent),
        replied(first, at + 1, calls=[call], input_tokens=100, output_tokens=10),
        priced(first, 0.25),
        start(call["id"], "look_up", at + 1, group=group, order=n),
        failed(call["id"], error, at + 2) if error else done(call["id"], result, at + 2),
        requested(second, at=at + 2, previous_id=first, kept=1, messages=turn, group=group, **sent),
        wrote(second, answer, at + 3),
        replied(second, at + 3, input_tokens=200 + n, output_tokens=20),
        priced(second, 0.5),
    ]


def cases(numbers, **settings):
    """One after another. A setting may be a function of the case's number."""
    for place, n in enumerate(numbers):
        yield from case(n, 3.0 * place, **{key: it(n) if callable(it) else it for key, it in settings.items()})


def graded(group, outcome):
    return StreamEvent(StreamEventType.GROUP_END, None, metadata={"group": group, "kind": "test", "outcome": outcome})
