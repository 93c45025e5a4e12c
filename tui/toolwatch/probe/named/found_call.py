"""Matching a function that is starting with a call that the model asked for, and reporting it as that call."""

from collections.abc import Iterator
from types import FrameType
from typing import Any

from toolwatch.probe.calls.groups import current_group
from toolwatch.probe.calls.tool_call import ToolCall, current_call, open_calls
from toolwatch.probe.named.offers import Offer
from toolwatch.probe.turns.turn import Turn, current_turn, open_turns

_SOURCE = "named"


class FoundCall:
    """It brings its turn's group and parent along, since a framework may run it in a thread that knows neither."""

    def __init__(self, turn: Turn, place: int, arguments: dict[str, Any]) -> None:
        self.turn, self._place = turn, place
        self.is_entered = False
        asked = turn.asked[place]
        parent = turn.parent if isinstance(turn.parent, ToolCall) and not turn.parent.ended else None
        self.call = ToolCall(asked.name, arguments, id=asked.id, agent=turn.agent, parent=parent, source=_SOURCE)

    def enter(self) -> None:
        if not self.is_entered:
            self.is_entered = True
            self._group_outside = current_group.get()
            current_group.set(self.turn.group)
            self.call.start()
            self.call.enter()

    def leave(self) -> None:
        if self.is_entered:
            self.is_entered = False
            self.call.leave()
            current_group.set(self._group_outside)

    def fail(self, error: BaseException) -> None:
        """If the program tries the call again, that is a new row."""
        self.call.fail(error)
        self.turn.taken.pop(self._place, None)


def find_call(frame: FrameType, offers: list[Offer]) -> FoundCall | None:
    """The call that this starting function is, if a model has asked for it and nobody else reports it."""
    outer = current_call()
    for turn, place, offer in _waiting_calls(offers):
        if outer and outer is not turn.parent and not _is_reported_by_another(outer, turn, offer):
            continue  # It is part of another call's work, as in a recursion.
        if (arguments := offer.arguments_in(frame, turn.asked[place])) is None:
            continue
        if any(_is_reported_by_another(call, turn, offer) for call in open_calls()):
            turn.taken[place] = outer
            return None
        found = FoundCall(turn, place, arguments)
        if turn.taken.setdefault(place, found) is found:  # Another thread may have been quicker.
            return found
    return None


def _waiting_calls(offers: list[Offer]) -> Iterator[tuple[Turn, int, Offer]]:
    """Those of this thread's or task's own turn come first."""
    own = current_turn()
    for turn in sorted(open_turns(), key=lambda turn: turn is not own):
        for place, asked in enumerate(turn.asked):
            if place not in turn.taken:
                yield from ((turn, place, offer) for offer in offers if offer.name == asked.name)


def _is_reported_by_another(call: ToolCall, turn: Turn, offer: Offer) -> bool:
    """An adapter or `@tracked` has opened a call of this tool."""
    return call.name == offer.name and call.parent is turn.parent and _SOURCE not in call.seen_by
