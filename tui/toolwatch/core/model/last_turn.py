"""Finding the model's last turn in a prompt: its latest unbroken run of messages."""

from collections.abc import Sequence

from toolwatch.protocol.payloads import MessageFields, PartFields


def last_turn_span(roles: Sequence[str]) -> tuple[int, int]:
    """Where the turn starts and ends among messages with these roles. Both are 0 if the model has had no turn."""
    end = len(roles)
    while end and roles[end - 1] != "assistant":
        end -= 1
    start = end
    while start and roles[start - 1] == "assistant":
        start -= 1
    return start, end


def last_turn(messages: Sequence[MessageFields]) -> tuple[list[PartFields], Sequence[MessageFields]]:
    """The parts of the turn, and the messages after it."""
    start, end = last_turn_span([message["role"] for message in messages])
    return [part for message in messages[start:end] for part in message["parts"]], messages[end:]


def after_last_turn(messages: Sequence[MessageFields]) -> Sequence[MessageFields]:
    return last_turn(messages)[1]
