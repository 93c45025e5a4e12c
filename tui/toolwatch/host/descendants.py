"""The processes that a watched program has started, for when it is stopped."""

from contextlib import suppress


class Descendants:
    """Listed once, when made: a process whose parent has died can no longer be traced to it."""

    def __init__(self, pid: int | None = None) -> None:
        import psutil

        self._gone = psutil.Error
        self.processes = []
        with suppress(self._gone):
            self.processes = psutil.Process(pid).children(recursive=True)

    def signal(self, number: int) -> None:
        for process in self.processes:
            with suppress(self._gone, ValueError):
                process.send_signal(number)

    def kill(self) -> None:
        for process in self.processes:
            with suppress(self._gone):
                process.kill()
