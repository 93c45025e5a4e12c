"""How every view words limits, a pause and a replay."""

from toolwatch.core.model.call import Request
from toolwatch.core.model.gate import IN_FLIGHT, LIMIT, MISS, REPLAY_MISS, LimitUse
from toolwatch.core.model.run import Run
from toolwatch.views.wording.words import cost, tokens

HELD_GLYPH = "‖"
TOOLS_ARE_REAL = "tools run for real"
_HOLDS = {LIMIT: "held at a limit", IN_FLIGHT: "held until the requests in flight are counted"}


def option(limit: str) -> str:
    """`--max-cost`"""
    return "--" + limit.replace("_", "-")


def amount(limit: str, figure: float) -> str:
    """`$2.00`, `50.0k` or `12`"""
    if limit == "max_cost":
        return cost(figure, stated=True)
    return tokens(int(figure)) if limit == "max_tokens" else f"{int(figure):,}"


def used(use: LimitUse) -> str:
    """`$0.40 of $2.00` or `12 of 50 requests`"""
    unit = "" if use.name == "max_cost" else f" {use.name.removeprefix('max_')}"
    return f"{'~' * use.estimated}{amount(use.name, use.used)} of {amount(use.name, use.limit)}{unit}"


def stopped(stopped_by: str) -> str:
    return "Stopped at a miss in the replay" if stopped_by == REPLAY_MISS else f"Stopped by {option(stopped_by)}"


def stopping(stopped_by: str) -> str:
    """For the seconds that the program is given to end by itself."""
    return f"Stopping at {'a miss' if stopped_by == REPLAY_MISS else option(stopped_by)}…"


def replay_parts(run: Run) -> list[str]:
    """`17 replayed`, `2 live`, `saved ~$0.62` and the warning about tools. Nothing unless the run is a replay."""
    if not (run.gate.replaying or run.replayed_requests):
        return []
    saved = [f"saved {cost(run.saved_usd)}"] if run.saved_usd else []
    sent = run.requests - run.replayed_requests - run.refused_requests - run.withdrawn_requests - len(run.held)
    live = [f"{sent:,} live"] if sent > 0 else []
    return [f"{run.replayed_requests:,} replayed", *live, *saved, TOOLS_ARE_REAL]


def pause(run: Run) -> str:
    """`paused before #18`, while the run is paused or the gate has a question."""
    gate = run.gate
    if run.over or gate.stopped_by or not (gate.paused or gate.asking):
        return ""
    call = run.calls.get(gate.request_id or next(iter(run.held), ""))
    upcoming = f"#{call.request.number}" if call and call.request else "the next request"
    if gate.asking == REPLAY_MISS:
        return f"paused at a miss, before {upcoming}"
    return f"paused by {option(gate.asking)} before {upcoming}" if gate.asking else f"paused before {upcoming}"


def question(run: Run) -> tuple[str, str]:
    """The title and the text of the gate's open question."""
    gate = run.gate
    call = run.calls.get(gate.request_id or "")
    if gate.asking == REPLAY_MISS and call and call.request:
        title = f"#{call.request.number} {difference(call.request)}"
        return title, "\n".join(diff_lines(call.request)) or gate.reason
    name = gate.asking or ""
    if gate.raise_to is None:
        return f"Stop at {option(name)}?", gate.reason
    return f"Raise {option(name)} to {amount(name, gate.raise_to)}?", gate.reason


def hold(request: Request, reason: str | None) -> str:
    """Why a request has not been sent yet."""
    return difference(request) if reason == MISS else _HOLDS.get(reason or "", "held while the run is paused")


def difference(request: Request) -> str:
    """`differs from the recording: the result of convert`"""
    what = (request.difference or "").partition("\n")[0]
    return f"differs from the recording{what and ': '}{what}"


def diff_lines(request: Request) -> list[str]:
    return (request.difference or "").split("\n")[1:]


def replay_mark(request: Request) -> str:
    """A reply is reused if it was recorded for a request that is not quite this one."""
    if not request.replayed:
        return ""
    return "replayed" if request.difference is None else "reused"
