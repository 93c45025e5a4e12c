"""Finding the model's last turn in a prompt: its latest unbroken run of messages."""

from collections.abc import Callable, Sequence

from toolwatch.protocol.payloads import MessageFields, PartFields


def last_turn_span(length: int, role_at: Callable[[int], str]) -> tuple[int, int]:
    """Where the turn starts and ends among `length` messages. Both are 0 if the model has had no turn."""
    end = length
    while end and role_at(end - 1) != "assistant":
        end -= 1
    start = end
    while start and role_at(start - 1) == "assistant":
        start -= 1
    return start, end


def last_turn(messages: Sequence[MessageFields]) -> tuple[list[PartFields], Sequence[MessageFields]]:
    """The parts of the turn, and the messages after it."""
    start, end = last_turn_span(len(messages), lambda at: messages[at]["role"])
    return [part for message in messages[start:end] for part in message["parts"]], messages[end:]


def after_last_turn(messages: Sequence[MessageFields]) -> Sequence[MessageFields]:
    return last_turn(messages)[1]
