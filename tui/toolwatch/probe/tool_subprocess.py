"""One subprocess of a tool call: where its output goes, and how the viewer gets to see it.

| The subprocess writes to | It is seen by |
|---|---|
| a pipe that the tool reads | tapping the tool's reads |
| a file that the tool names | reading the file as it grows |
| the run's own output | a pty or pipe of its own, which the viewer reads and forwards to a redirected output |
"""

from __future__ import annotations

import os
import shlex
import stat
import subprocess
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from toolwatch.core.events import StreamEvent, StreamEventType
from toolwatch.core.text import keep_ends
from toolwatch.probe import environment
from toolwatch.probe.calls import ToolCall
from toolwatch.probe.captured import Captured, LogFile, tap_pipe
from toolwatch.probe.environment import READ_BY_VIEWER, Identity, RunStreams, identity
from toolwatch.probe.link import SocketLink
from toolwatch.probe.viewer import viewer

if TYPE_CHECKING:
    from toolwatch.probe.viewer import Link

_STREAMS = {1: "stdout", 2: "stderr"}
_COMMAND_CHARS = 2_000


class ToolSubprocess:
    def __init__(self, call: ToolCall, link: Link, streams: RunStreams, settings: dict[str, Any]) -> None:
        """`settings` are `Popen`'s arguments, and are changed here."""
        self.taps_by_fd: dict[int, Captured] = {}
        self.taps_by_pipe: dict[int, Captured] = {}
        self._call, self._link = call, link
        self._writers: dict[Identity | None, int] = {}
        self._read_by_viewer: list[Identity | None] = []
        self._is_forwarded = False
        self._logs: dict[int, LogFile] = {}
        self._reading_logs = threading.RLock()
        self._pid: int | None = None
        for fd in _STREAMS:
            with suppress(OSError, ValueError, AttributeError):  # `Popen` says what is wrong with a bad argument.
                self._route(fd, streams, settings)
        self._is_probed = isinstance(link, SocketLink) and self._pass_on_call(link, streams, settings)

    def started(self, process: Any) -> None:
        self._close_writers()
        self._pid = process.pid
        for fd, stream in _STREAMS.items():
            pipe = getattr(process, stream)
            if pipe is not None or fd in self._logs:
                tap = self.taps_by_fd[fd] = Captured(self._call, process.pid, stream)
                if pipe is not None:
                    self.taps_by_pipe[id(pipe)] = tap
                    tap_pipe(pipe, tap.add)
        if self._is_forwarded:
            viewer.forwarded_subprocesses.add(self)
            self._call.before_end.append(lambda call: viewer.forwarded_subprocesses.discard(self))
        if self._logs:
            self._call.before_end.insert(0, lambda call: self._close_logs())
            self._link.on_tick.append(self._read_logs)
        unprobed = {"unprobed": True} if isinstance(self._link, SocketLink) and not self._is_probed else {}
        self._send(StreamEventType.SUBPROCESS_START, command=_command_line(process.args), **unprobed)

    def exited(self) -> None:
        """What the subprocess wrote must have reached a redirected output before the tool writes there again."""
        if self._pid is not None:
            self._close_logs()
            self._link.catch_up(wait=self._is_forwarded)
            viewer.forwarded_subprocesses.discard(self)
            self._send(StreamEventType.SUBPROCESS_END)
            self._pid = None

    def close(self) -> None:
        self._close_writers()
        self._close_logs()

    def _route(self, fd: int, streams: RunStreams, settings: dict[str, Any]) -> None:
        stream = _STREAMS[fd]
        given = settings.get(stream)
        if given in (subprocess.PIPE, subprocess.DEVNULL, subprocess.STDOUT):
            return
        target = fd if given is None else given if isinstance(given, int) else given.fileno()
        file = identity(target)
        reader = streams.outputs.get(file)
        if reader == READ_BY_VIEWER:
            settings[stream] = self._writer_for(file, stream, os.isatty(target), None, target)
        elif stat.S_ISCHR(os.fstat(target).st_mode) and not os.path.samestat(os.fstat(target), os.stat(os.devnull)):
            return  # A device, such as the real terminal under `--ui none`.
        elif reader or (given is None and stat.S_ISREG(os.fstat(target).st_mode)):
            settings[stream] = self._writer_for(file, stream, False, target, target)
        elif given is not None and not (fd == 2 and given is settings.get("stdout")):
            self._logs[fd] = LogFile(given)

    def _writer_for(
        self, file: Identity | None, stream: str, is_terminal: bool, destination: int | None, target: int
    ) -> int:
        """Two streams that lead to one place share one pty or pipe, which keeps their order."""
        if file in self._writers:
            return self._writers[file]
        reader, writer = _terminal_like(target) if is_terminal else os.pipe()
        try:
            if not self._link.send_stream(self._call.id, stream, reader, destination):
                os.close(writer)
                return target
        finally:
            os.close(reader)
        self._writers[file] = writer
        self._is_forwarded |= destination is not None
        if destination is None:
            self._read_by_viewer.append(identity(writer))
        return writer

    def _pass_on_call(self, link: SocketLink, streams: RunStreams, settings: dict[str, Any]) -> bool:
        """Tell the subprocess's probe whose it is. An environment that the tool has cleared stays as it is."""
        variables = os.environ if settings.get("env") is None else settings["env"]
        if environment.FOLDER not in variables or environment.BOOT_FOLDER not in str(variables.get("PYTHONPATH")):
            return False
        child_streams = RunStreams.decode(streams.encode())
        child_streams.outputs.update(dict.fromkeys(self._read_by_viewer, READ_BY_VIEWER))
        added = {environment.PARENT: link.parent_for_a_child(), environment.STREAMS: child_streams.encode()}
        settings["env"] = {**variables, **added}
        return True

    def _read_logs(self) -> None:
        with self._reading_logs, suppress(OSError):
            for fd, log in self._logs.items():
                if tap := self.taps_by_fd.get(fd):
                    log.read_new(tap.add)

    def _close_logs(self) -> None:
        with self._reading_logs:
            self._read_logs()
            with suppress(ValueError):
                self._link.on_tick.remove(self._read_logs)
            while self._logs:
                self._logs.popitem()[1].close()

    def _close_writers(self) -> None:
        while self._writers:
            os.close(self._writers.popitem()[1])

    def _send(self, kind: StreamEventType, **metadata: Any) -> None:
        self._link.send(StreamEvent(kind, tool_call={"id": self._call.id}, metadata={"pid": self._pid, **metadata}))


def _terminal_like(terminal: int) -> tuple[int, int]:
    import termios

    reader, writer = os.openpty()
    termios.tcsetwinsize(writer, termios.tcgetwinsize(terminal))
    return reader, writer


def _command_line(arguments: Any) -> str:
    if isinstance(arguments, list | tuple):
        return keep_ends(shlex.join(map(os.fsdecode, arguments)), _COMMAND_CHARS)
    return keep_ends(os.fsdecode(arguments), _COMMAND_CHARS) if isinstance(arguments, str | bytes | os.PathLike) else ""
