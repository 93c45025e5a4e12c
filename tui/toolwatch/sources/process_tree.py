"""Processes and their descendants, for when they are to be stopped. psutil is slow to import, so that waits."""

import os
import signal
import time
from collections.abc import Iterable
from contextlib import suppress

_POLL_S = 0.02
_IDLE_POLL_S = 1.0


def is_running(pid: int) -> bool:
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


class ProcessTree:
    """Listed once, when made: a process whose parent has died can no longer be traced to it."""

    def __init__(self, roots: Iterable[int], *, with_roots: bool = True) -> None:
        import psutil

        self._gone = psutil.Error
        self.processes: set[psutil.Process] = set()
        for pid in roots:
            with suppress(self._gone):
                root = psutil.Process(pid)
                self.processes.update(root.children(recursive=True), [root] if with_roots else [])

    def add_those_with(self, variable: str, value: str) -> None:
        """Add the processes that have inherited an environment variable."""
        import psutil

        for process in psutil.process_iter():
            with suppress(self._gone, OSError):
                if process.environ().get(variable) == value:
                    self.processes.add(process)

    def add_rest_of_session(self) -> None:
        """Add the other processes of the session that this one leads."""
        import psutil

        for process in psutil.process_iter():
            with suppress(OSError):
                if os.getsid(process.pid) == os.getpid() != process.pid:
                    self.processes.add(process)

    def outlive(self) -> bool:
        """Wait for as long as one of them runs. Returns whether one did."""
        had_to_wait = False
        while any(is_running(process.pid) for process in self.processes):
            had_to_wait = True
            time.sleep(_IDLE_POLL_S)
        return had_to_wait

    def signal(self, number: int) -> None:
        for process in self.processes:
            with suppress(self._gone, ValueError):
                process.send_signal(number)

    def wait(self, seconds: float) -> bool:
        """Whether all have ended in time. Their exit status is left for their parents to collect."""
        deadline = time.monotonic() + seconds
        while any(is_running(process.pid) for process in self.processes):
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL_S)
        return True

    def end(self, grace_s: float) -> None:
        self.signal(signal.SIGTERM)
        if not self.wait(grace_s):
            for process in self.processes:
                with suppress(self._gone):
                    process.kill()
