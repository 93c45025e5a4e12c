"""Batches of events on the pipe from a child process, which runs this very code."""

import json
import pickle
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO

from toolwatch.core import codec
from toolwatch.core.events import Queued


def packed(events: Iterable[Queued]) -> bytes:
    """Each event as its line in a recording, except bare progress, whose floats are slow as JSON."""
    return pickle.dumps([event if type(event) is tuple else codec.encode(event) for event in events])


def unpacked(pipe: IO[bytes]) -> Iterator[Queued]:
    """Until the pipe ends, which may be in the middle of a batch if the child was killed."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            for item in pickle.load(pipe):
                if event := item if type(item) is tuple else codec.decode(json.loads(item)):
                    yield event
