"""The gate's events, and runs that it has held, limited or replayed."""

from tests.support.events import began, done, message, priced, replied, requested, start, tool_result, wants
from toolwatch import StreamEvent
from toolwatch import StreamEventType as Type

DIFF = "- ValueError: could not convert string to float: '1,200'\n+ 1200.0"


def held(id, reason, at=0.0, diff=None, **metadata):
    return StreamEvent(Type.REQUEST_HELD, at, diff, metadata={"request_id": id, "held_for": reason, **metadata})


def released(id, outcome, at=0.0, **metadata):
    return StreamEvent(Type.REQUEST_RELEASED, at, metadata={"request_id": id, "outcome": outcome, **metadata})


def gate(at=0.0, why=None, **metadata):
    return StreamEvent(Type.GATE_STATE, at, why, metadata=metadata)


def limit(name, used, most):
    return {"name": name, "used": used, "limit": most}


def asking(n, result="1200.0"):
    """The start of request `n`, which carries on from the one before, at `n` seconds."""
    if n == 1:
        return requested("r1", at=1.0, messages=[message("user", "Add up the invoices.")])
    sent = [message("assistant", wants(f"c{n - 1}", "convert")), tool_result(f"c{n - 1}", result, name="convert")]
    return requested(f"r{n}", at=float(n), previous_id=f"r{n - 1}", kept=2 * n - 3, messages=sent)


def turns(count, replayed=False, same=False):
    """Each is a request for $0.05, and the call that it asks for."""
    events = [began()]
    for n in range(1, count + 1):
        key, text = f"r{n}", "1,200" if same else f"{n},200"
        events += [asking(n), *([released(key, "replayed", n, saved_usd=0.05)] if replayed else [])]
        calls = [wants(f"c{n}", "convert", text=text)]
        events.append(
            replied(key, n + (0.01 if replayed else 0.7), calls=calls, input_tokens=900 * n, output_tokens=40)
        )
        events += [priced(key, 0.0 if replayed else 0.05), start(f"c{n}", "convert", n + 0.7, text=text)]
        events.append(done(f"c{n}", text.replace(",", "") + ".0", n + 0.95))
    return events


LOOPING = turns(6, same=True)
PAUSED = [*turns(3), gate(3.9, paused=True), asking(4), held("r4", "paused", 4.0)]
SPENT = "--max-cost 0.2 is reached: $0.20 spent."
LIMITS = [limit("max_cost", 0.2, 0.2), limit("max_requests", 4, 50)]
AT_LIMIT = [*turns(4), asking(5), held("r5", "limit", 5.0)]
AT_LIMIT.append(gate(5.0, SPENT, limits=LIMITS, asking="max_cost", request_id="r5", raise_to=0.4))
MISSED = "A request is not in the recording: the result of convert."
AT_MISS = [*turns(17, replayed=True), asking(18)]
AT_MISS.append(held("r18", "miss", 18.0, DIFF, difference="the result of convert", can_reuse=True))
AT_MISS.append(gate(18.0, MISSED, replaying=True, asking="replay_miss", request_id="r18"))


def refused(id, at):
    return [released(id, "refused", at), replied(id, at, "toolwatch stopped the run.", 400)]
