"""Batches of events on the pipe from a child process, which runs this very code."""

import json
import pickle
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO

from toolwatch.core import codec
from toolwatch.core.events import BareProgress, StreamEvent


def packed(events: Iterable[StreamEvent]) -> bytes:
    """Each event as its line in a recording, except bare progress: as JSON, its floats would halve the rate."""
    return pickle.dumps(
        [
            (event.tool_call, event.timestamp, event.content, event.fraction)
            if type(event) is BareProgress
            else codec.encode(event)
            for event in events
        ]
    )


def unpacked(pipe: IO[bytes]) -> Iterator[StreamEvent]:
    """Until the pipe ends, which may be in the middle of a batch if the child was killed."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            for item in pickle.load(pipe):
                if event := BareProgress(*item) if type(item) is tuple else codec.decode(json.loads(item)):
                    yield event
