"""Pairing the calls that a model asked for with the calls that were seen to run, and with the results sent back."""

import re
from collections.abc import Sequence
from enum import IntEnum

from toolwatch.core.model.call import AskedCall, Call
from toolwatch.protocol.payloads import MessageFields, PartFields

_SCOPE = re.compile(r"^(?:\d+/)+")
_PROBES_OWN_ID = re.compile(r"call_\d{1,9}")
_OBSERVATION = re.compile(r"(?:Call id: .*\n)?(?:Observation:\s*|(?=Error:))")


class Likeness(IntEnum):
    NONE = 0
    NAME = 1
    """A tool may be handed other arguments than the model wrote: converted, renamed or completed."""
    ARGUMENTS = 2
    ID = 3


def likeness(asked: AskedCall, call: Call, same_parent: bool) -> Likeness:
    """How surely `call` is the one that was asked for. An id that the probe may have made up proves nothing."""
    if asked.id and (key := _unscoped(call.id)) == _unscoped(asked.id) and not _PROBES_OWN_ID.fullmatch(key):
        return Likeness.ID
    if asked.name != call.name:
        return Likeness.NONE
    wanted, given = asked.arguments or {}, call.arguments or {}
    if isinstance(wanted, dict) and isinstance(given, dict):
        given = {key: value for key, value in given.items() if key in wanted}  # Leaves out defaults.
    if wanted == given:
        return Likeness.ARGUMENTS
    return Likeness.NAME if same_parent else Likeness.NONE


def latest_turn(messages: Sequence[MessageFields]) -> tuple[list[PartFields], list[PartFields]]:
    """The calls of the model's last turn, and the results that follow it."""
    calls: list[PartFields] = []
    results: list[PartFields] = []
    for message in messages:
        asked = [part for part in message["parts"] if part["type"] == "tool_call"]
        if message["role"] == "assistant" and results:  # The model has read them, so they are history.
            calls, results = [], []
        calls += asked
        results += (part for part in message["parts"] if part["type"] == "tool_result")
    return calls, results


def all_results(messages: Sequence[MessageFields]) -> list[PartFields]:
    return [part for message in messages for part in message["parts"] if part["type"] == "tool_result"]


def by_id(asked: Sequence[AskedCall], results: Sequence[PartFields]) -> dict[int, PartFields]:
    """The result of each call that has one under its id, by the call's place. A reused id means its latest result."""
    latest = {_unscoped(given): result for result in results if (given := result.get("id"))}
    return {at: latest[key] for at, call in enumerate(asked) if call.id and (key := _unscoped(call.id)) in latest}


def by_name(
    asked: Sequence[AskedCall], results: Sequence[PartFields], paired: dict[int, PartFields]
) -> dict[int, PartFields]:
    """Pair the rest in order, for APIs without ids. A result that has a name goes to a call of that name."""
    paired = dict(paired)
    spare = [result for result in results if not any(result is taken for taken in paired.values())]
    for result in spare:
        fitting = (at for at, call in enumerate(asked) if at not in paired and result.get("name") in (None, call.name))
        if (at := next(fitting, None)) is not None:
            paired[at] = result
    return paired


def observation(messages: Sequence[MessageFields]) -> PartFields | None:
    """smolagents sends the results of a whole batch back as one text of the user's."""
    if not messages or messages[-1]["role"] != "user":
        return None
    text = "\n".join(part.get("text") or "" for part in messages[-1]["parts"] if part["type"] == "text")
    heading = _OBSERVATION.match(text)
    return {"type": "tool_result", "result": text[heading.end() :]} if heading else None


def _unscoped(key: str) -> str:
    return _SCOPE.sub("", key) if "/" in key else key
