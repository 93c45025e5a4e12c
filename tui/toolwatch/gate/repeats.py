"""Counting how many of a conversation's last calls have each repeated an earlier one."""

from collections import OrderedDict
from dataclasses import dataclass, field
from itertools import islice

from toolwatch.core.model.last_turn import last_turn
from toolwatch.protocol.payloads import AskedCallFields, PartFields, RequestStartMetadata
from toolwatch.values.json_data import canonical_json

_MOST_REQUESTS = 50_000


@dataclass(slots=True, eq=False)
class _History:
    """A conversation as far as one request."""

    length: int
    """Of the request's messages."""
    calls: dict[int, None] = field(default_factory=dict)
    """A hash of each different call with its result. Later requests share it, and add to its end."""
    call_count: int = 0
    repeats: int = 0
    asked: list[tuple[str | None, int]] = field(default_factory=list)
    """The calls in the request's reply: the id of each, and a hash of its tool and arguments."""
    is_continued: bool = False

    @property
    def asked_key(self) -> tuple[int, ...]:
        return tuple(call for _, call in self.asked)


class Repeats:
    def __init__(self) -> None:
        self._histories: OrderedDict[str, _History] = OrderedDict()
        self._unanswered: dict[tuple[int, ...], dict[_History, None]] = {}
        """By the calls that they ask for, the replies that no request has carried on from."""

    def of_request(self, request_id: str, sent: RequestStartMetadata) -> int:
        messages = sent.get("messages") or []
        shared = (sent.get("kept") or 0) + sum(stretch["count"] for stretch in sent.get("reused") or [])
        history = _History(shared + len(messages))
        earlier = self._histories.get(sent.get("previous_id") or "")
        turn, later = last_turn(messages)
        after = [part for message in later for part in message["parts"]]
        if earlier and _carries_on(earlier, shared, turn, is_retry=not messages):
            if earlier.is_continued:
                earlier = self._unanswered_before(turn) or earlier
            self._close(earlier)
            has_branched = len(earlier.calls) > earlier.call_count
            history.calls = dict.fromkeys(islice(earlier.calls, earlier.call_count)) if has_branched else earlier.calls
            history.repeats = earlier.repeats
            for call in _with_results(earlier.asked, after) if after else []:
                history.repeats = history.repeats + 1 if call in history.calls else 0
                history.calls[call] = None
            history.call_count = len(history.calls)
        self._histories[request_id] = history
        if len(self._histories) > _MOST_REQUESTS:
            self._close(self._histories.popitem(last=False)[1])
        return history.repeats

    def note_reply(self, request_id: str, calls: list[AskedCallFields]) -> None:
        if history := self._histories.get(request_id):
            history.asked = [(call.get("id"), _key(call["name"], call.get("arguments"))) for call in calls]
            if calls:
                self._unanswered.setdefault(history.asked_key, {})[history] = None

    def _unanswered_before(self, turn: list[PartFields]) -> _History | None:
        """Without ids, a trimmed history looks alike at every turn, so each request seems to follow the first.

        Several conversations may wait on the same calls. Taking the one with the fewest repeats never overcounts.
        """
        calls = [part for part in turn if part["type"] == "tool_call"]
        if any(call.get("id") for call in calls):
            return None
        alike = self._unanswered.get(tuple(_key(call.get("name"), call.get("arguments")) for call in calls), ())
        return min(alike, key=lambda history: (history.repeats, history.call_count), default=None)

    def _close(self, history: _History) -> None:
        history.is_continued = True
        alike = self._unanswered.get(history.asked_key, {})
        alike.pop(history, None)
        if not alike:
            self._unanswered.pop(history.asked_key, None)


def _carries_on(earlier: _History, shared: int, turn: list[PartFields], is_retry: bool) -> bool:
    """Sharing a system prompt, a task or some examples is not enough."""
    if is_retry or (turn and shared >= earlier.length):
        return True
    made = {_key(part.get("name"), part.get("arguments")) for part in turn if part["type"] == "tool_call"}
    return any(call in made for _, call in earlier.asked)


def _with_results(asked: list[tuple[str | None, int]], after: list[PartFields]) -> list[int]:
    """A result is found by its call's id, or else by its place. Some frameworks give results as plain text."""
    results = [part for part in after if part["type"] == "tool_result"]
    by_id = {part.get("id"): part for part in results}
    has_ids = len(by_id) == len(results) and all(id and id in by_id for id, _ in asked)
    calls = []
    for place, (id, call) in enumerate(asked):
        parts = [by_id[id]] if has_ids else results[place : place + 1] or after
        calls.append(_key(call, [{**part, "id": None} for part in parts]))
    return calls


def _key(*data: object) -> int:
    return hash(canonical_json(list(data)))
