"""A script in a child process (`--isolate`): the child's side. The script has the main thread and the real exit."""

import atexit
import faulthandler
import json
import os
import sys
import threading
import time
from collections import deque
from contextlib import ExitStack, suppress
from queue import SimpleQueue

from toolwatch import posix
from toolwatch.core.events import PROGRESS, Queued, viewers
from toolwatch.core.questions import questions
from toolwatch.host import wire
from toolwatch.sources.adapters import adapters_attached
from toolwatch.sources.capture.capture import Capture, Plumbing
from toolwatch.sources.script import Script, exit_code_of

_TICK_S = 0.05
_SENT_AT_ONCE_PER_TICK = 10
_BATCH = 512


class _Link:
    """Sends events to the viewer before the emit returns, so that a crash loses none.

    Only progress that comes in a flood is batched, and then for a tick at most.
    """

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._waiting: deque[Queued] = deque()
        self._sending = threading.RLock()
        self._allowance = _SENT_AT_ONCE_PER_TICK
        self._busy: SimpleQueue[None] = SimpleQueue()
        self._errands: SimpleQueue[SimpleQueue[None]] = SimpleQueue()
        for work in (self._tick, self._send_for_the_main_thread):
            threading.Thread(target=work, name="toolwatch-link", daemon=True).start()

    def put(self, event: Queued) -> None:
        self._waiting.append(event)
        if self._allowance > 0:
            self._allowance -= 1
            if not self._allowance:
                self._busy.put(None)
        elif (isinstance(event, tuple) or event.type is PROGRESS) and len(self._waiting) < _BATCH:
            return
        self.flush()

    def flush(self) -> None:
        """The main thread only waits: a signal handler that raised there would leave half a batch in the pipe."""
        if threading.current_thread() is threading.main_thread():
            sent: SimpleQueue[None] = SimpleQueue()
            self._errands.put(sent)
            sent.get()
            return
        with self._sending, suppress(OSError):  # The viewer is gone; the script goes on.
            if waiting := self._waiting:
                posix.write_all(self._fd, wire.packed([waiting.popleft() for _ in range(len(waiting))]))

    def _send_for_the_main_thread(self) -> None:
        while True:
            sent = self._errands.get()
            self.flush()
            sent.put(None)

    def _tick(self) -> None:
        while True:
            self._busy.get()
            time.sleep(_TICK_S)
            self._allowance = _SENT_AT_ONCE_PER_TICK
            self.flush()


def _hear_answers(fd: int) -> None:
    with open(fd, "rb", buffering=0) as pipe:
        for line in pipe:
            questions.answer(*json.loads(line))
    questions.dismiss_all()


def main() -> None:
    events, answers, plumbing_fields, script_fields = json.loads(sys.argv[1])
    plumbing = Plumbing(*plumbing_fields)
    for fd in (events, answers):
        os.set_inheritable(fd, False)
    faulthandler.enable()
    link = _Link(events)
    viewers.add_queue(link.put)
    threading.Thread(target=_hear_answers, args=(answers,), name="toolwatch-answers", daemon=True).start()

    stack = ExitStack()
    atexit.register(stack.close)  # Registered first, so it runs after the script's threads and exit handlers.
    stack.callback(link.flush)
    stack.callback(viewers.remove_queue, link.put)
    capture = stack.enter_context(Capture(plumbing, descriptors=(1,) if plumbing.stdout_passes else ()))
    stack.callback(capture.flush)
    stack.enter_context(adapters_attached())

    def leave_the_link() -> None:
        """A forked child must not write to the link, nor keep the viewer waiting for its end."""
        viewers.remove_queue(link.put)
        atexit.unregister(stack.close)
        with open(os.devnull, "wb") as nothing:
            os.dup2(nothing.fileno(), events, inheritable=False)

    posix.in_forked_children(leave_the_link)
    sys.exit(exit_code_of(Script(*script_fields).run))
