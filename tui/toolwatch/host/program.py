"""What watching a Python program takes, whether it runs in a thread or in a child process."""

import threading
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from toolwatch import posix
from toolwatch.core.events import StreamEvent, StreamEventType
from toolwatch.host.live import Live
from toolwatch.probe.ids import ids
from toolwatch.probe.viewer import viewer
from toolwatch.sources.capture.capture import Capture, Plumbing
from toolwatch.sources.producer import Producer
from toolwatch.store.recording import Recorder

GRACE_S = 0.7
"""How long a stopped program has for its `finally` blocks."""


class Program(Live):
    stops_with_us = True

    def __init__(self, title: str, recorders: list[Recorder], plumbing: Plumbing) -> None:
        super().__init__(recorders)
        self.exit_code = 0
        self.exits_at_once = False
        """The program has called `os._exit`: none of its threads is to be waited for."""
        self.takes_answers = plumbing.stdin_is_terminal and plumbing.viewer_has_keys
        self._title = title
        self._capture = Capture(plumbing)
        self._returned = threading.Event()

    @contextmanager
    def hosted(self) -> Iterator[None]:
        """Hold the process's streams and hear its sources. Enter it before the view starts, in the view's thread."""
        ids.reset()
        with ExitStack() as stack:
            self._producer = Producer(self.put)
            stack.enter_context(viewer.linked(self._producer))
            stack.enter_context(self._capture)
            self._prepare(stack)
            yield

    def _prepare(self, stack: ExitStack) -> None:
        """Whatever else must be in place while the program runs."""

    @abstractmethod
    def _launch(self) -> None:
        """Start the program, and have `_exited` called when it is over."""

    @abstractmethod
    def _halt(self, signal: int) -> None:
        """Stop the program and the processes that it started, giving them `GRACE_S` to end by themselves."""

    def _start(self) -> None:
        self.put(StreamEvent(StreamEventType.RUN_START, content=self._title))
        self._launch()

    def _stop(self, signal: int) -> None:
        self._halt(signal)
        self._close(128 + signal)

    def _exited(self, exit_code: int) -> None:
        self._returned.set()
        if not self.stopped_early:  # A stopped run is not over until the program's children are.
            self._close(exit_code)

    def _close(self, exit_code: int) -> None:
        if not self.ended.is_set():
            self.exit_code = exit_code
            self._capture.flush()
            viewer.link = None
            self._producer.close()
            self.end(self.exit_event(exit_code))


posix.in_forked_children(lambda: setattr(viewer, "link", None))  # A forked child has nobody to read the bridge.
