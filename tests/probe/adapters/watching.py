"""The adapters attached in this process, with no viewer but a list."""

from contextlib import contextmanager, nullcontext

from tests.support.linked import linked_to, listeners_attached
from toolwatch.core.fold.fold import fold
from toolwatch.core.model.run import Run


class Watched:
    def __init__(self):
        self.events = []

    @property
    def run(self):
        return fold(Run(), self.events)

    @property
    def calls(self):
        return [call for call in self.run.calls.values() if call.kind == "tool"]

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
def watching(notices=0, listeners=True, person=None):
    """`person` gets every event too, and has the keyboard."""
    watched = Watched()

    def put(event):
        watched.events.append(event)
        if person:
            person(event)

    with linked_to(put, has_keyboard=person is not None), listeners_attached() if listeners else nullcontext():
        yield watched
    assert len(watched.run.notices) == notices, watched.run.notices
