"""A script in a child process (`--isolate`): the viewer's side. `child.py` is the other."""

import json
import os
import signal
import sys
import threading
from contextlib import suppress

from toolwatch import posix
from toolwatch.core.events import StreamEvent, StreamEventType
from toolwatch.host import wire
from toolwatch.host.descendants import Descendants
from toolwatch.host.program import GRACE_S, Program
from toolwatch.host.recording import Recorder
from toolwatch.sources.capture.capture import Plumbing
from toolwatch.sources.script import Script

_READ_BYTES = 2**17


class InChild(Program):
    """Events come up one pipe and answers go down another.

    The child writes to our captured descriptors, so its last words survive a crash. Only a standard output that
    is redirected is handed over whole: the child alone knows the order of its bytes.
    """

    def __init__(self, script: Script, recorders: list[Recorder], plumbing: Plumbing) -> None:
        super().__init__(script.title, recorders, plumbing)
        self._script = script

    def answer(self, key: str, answer: str | None) -> None:
        with suppress(OSError):
            posix.write_all(self._answers, json.dumps([key, answer]).encode() + b"\n")

    def _launch(self) -> None:
        plumbing = self._capture.plumbing
        events, childs_events = os.pipe()
        childs_answers, self._answers = os.pipe()
        orders = json.dumps([childs_events, childs_answers, plumbing, self._script])
        self._child = posix.spawn_in_own_group(
            [sys.executable, "-c", "from toolwatch.host.child import main; main()", orders],
            keep=(childs_events, childs_answers),
            stdout=self._capture.real_stdout if plumbing.stdout_passes else None,
        )
        os.close(childs_events)
        os.close(childs_answers)
        threading.Thread(target=self._listen, args=(events,), name="toolwatch-child", daemon=True).start()

    def _listen(self, fd: int) -> None:
        put = self.put
        with open(fd, "rb", buffering=_READ_BYTES) as pipe:
            for event in wire.unpacked(pipe):
                put(event)
        status = self._child.wait()
        if status < 0 and not self.stopped_early:
            cause = f"The script was killed by {posix.signal_name(-status)} ({signal.strsignal(-status)})."
            put(StreamEvent(StreamEventType.ERROR, error=cause))
        self._exited(status if status >= 0 else 128 - status)

    def _halt(self, signal: int) -> None:
        strays = Descendants(self._child.pid)
        posix.signal_group(self._child.pid, signal)
        self._returned.wait(GRACE_S)
        posix.kill_group(self._child.pid)
        strays.kill()
        self._returned.wait(GRACE_S / 2)
