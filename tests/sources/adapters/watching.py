"""The adapters attached in this process, with no viewer but a list."""

from contextlib import contextmanager

from toolwatch.core.events import viewers
from toolwatch.core.fold import fold
from toolwatch.core.run import Run
from toolwatch.sources.adapters import adapters_attached


class Watched:
    def __init__(self):
        self.events = []

    @property
    def run(self):
        return fold(Run(), self.events)

    @property
    def calls(self):
        return list(self.run.calls.values())

    @property
    def rows(self):
        return [(call.name, call.state) for call in self.calls]

    @property
    def errors(self):
        return [call.error for call in self.calls if call.error]

    @property
    def fractions(self):
        return [event.metadata["progress"] for event in self.events if "progress" in (event.metadata or {})]

    @property
    def lines(self):
        """The output of all calls, as it was sent."""
        return [event.content for event in self.events if event.type == "tool_progress" and event.content]


@contextmanager
def watching(notices=0):
    watched = Watched()
    viewers.add_callback(watched.events.append)
    try:
        with adapters_attached():
            yield watched
    finally:
        viewers.remove_callback(watched.events.append)
    assert len(watched.run.notices) == notices, watched.run.notices
