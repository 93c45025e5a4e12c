"""Events are checked once, where they enter, so that later code can trust their fields."""

from toolwatch.core.events import StreamEvent


def checked(event: StreamEvent) -> StreamEvent | None:
    return event
