"""One subprocess of a tool call: where its output goes, and how the viewer gets to see it.

| The subprocess writes to | It is seen by |
|---|---|
| a pipe that the tool reads | tapping the tool's reads |
| a file that the tool names | the relay, which reads the file as it grows |
| the run's own output | a pty or pipe of its own, which the relay reads and forwards to a redirected output |
"""

from __future__ import annotations

import os
import shlex
import stat
import subprocess
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.capture.inheriting import add_variables
from toolwatch.probe.capture.pipe_reads import CapturedStream, tap_pipe
from toolwatch.probe.link import relay
from toolwatch.probe.link.socket_link import SocketLink
from toolwatch.probe.link.viewer import CAPTURED, DELIVERED, PRINTED, viewer
from toolwatch.probe.turns.inferred_calls import InferredCall
from toolwatch.protocol import environment
from toolwatch.protocol.environment import READ_BY_VIEWER, Identity, RunStreams, identity
from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.protocol.payloads import SubprocessMetadata, ToolCallFields
from toolwatch.values.text import keep_ends

with suppress(ImportError):  # Where there is none, no subprocess is followed.
    import termios

if TYPE_CHECKING:
    from toolwatch.probe.link.viewer import Link

_STREAMS = {1: "stdout", 2: "stderr"}
_COMMAND_CHARS = 2_000


class ToolSubprocess:
    def __init__(
        self,
        call: ToolCall | InferredCall,
        matched_by: str | None,
        link: Link,
        streams: RunStreams,
        settings: dict[str, Any],
    ) -> None:
        """`settings` are `Popen`'s arguments, and are changed here. `matched_by` is for an inferred call."""
        self.taps_by_fd: dict[int, CapturedStream] = {}
        self.taps_by_pipe: dict[int, CapturedStream] = {}
        self._call, self._matched_by, self._link = call, matched_by, link
        self._writers: dict[Identity | None, int] = {}
        self._read_by_viewer: list[Identity | None] = []
        self._relay = streams.relay
        self._relayed: list[tuple[str, str, str, bool]] = []
        """What the relay reads for it: a key, the stream's name, the kind of output, and whether it is a pty."""
        self._logs: set[Identity | None] = set()
        self._pid: int | None = None
        for fd in _STREAMS:
            with suppress(OSError, ValueError, AttributeError):  # `Popen` says what is wrong with a bad argument.
                self._route(fd, streams, settings)
        self._is_probed = isinstance(link, SocketLink) and self._pass_on_call(link, streams, settings)

    def started(self, process: Any) -> None:
        self._close_writers()
        self._pid = process.pid
        for fd, stream in _STREAMS.items():
            if (pipe := getattr(process, stream)) is not None:
                tap = CapturedStream(self._call, process.pid, stream)
                self.taps_by_fd[fd] = self.taps_by_pipe[id(pipe)] = tap
                tap_pipe(pipe, tap.add)
        if any(kind == DELIVERED for _, _, kind, _ in self._relayed):
            viewer.forwarded_subprocesses.add(self)
        self._call.before_end.insert(0, lambda call: self._stop_following())
        metadata = SubprocessMetadata(pid=self._pid, command=command_line(process.args), relayed=self._relayed)
        if isinstance(self._link, SocketLink) and not self._is_probed:
            metadata["unprobed"] = True
        if self._matched_by:
            metadata["matched_by"] = self._matched_by
        self._send(StreamEventType.SUBPROCESS_START, metadata)

    def wait_until_forwarded(self) -> None:
        """What the subprocess wrote must have reached a redirected output before the tool writes there again."""
        self._flush(DELIVERED)

    def exited(self, exit_code: int | None) -> None:
        if self._pid is not None:
            self._stop_following()
            self._send(StreamEventType.SUBPROCESS_END, SubprocessMetadata(pid=self._pid, exit_code=exit_code))
            self._pid = None

    def close(self) -> None:
        self._close_writers()
        self._flush(CAPTURED)

    def _stop_following(self) -> None:
        if self._pid is not None:
            self._flush(DELIVERED, CAPTURED)
            viewer.forwarded_subprocesses.discard(self)
            self._link.catch_up(wait=False)

    def _flush(self, *kinds: str) -> None:
        for key, _, kind, _ in self._relayed:
            if kind in kinds:
                relay.ask(self._relay, relay.FLUSH, key)

    def _have_read(self, request: str, stream: str, kind: str, *fds: int) -> bool:
        key = os.urandom(8).hex()
        if is_read := relay.ask(self._relay, request, key, *fds):
            self._relayed.append((key, stream, kind, os.isatty(fds[0])))
        return is_read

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
        elif stat.S_ISREG(os.fstat(target).st_mode) and file not in self._logs:
            self._logs.add(file)
            self._have_read(relay.FOLLOW, stream, CAPTURED, target)

    def _writer_for(
        self, file: Identity | None, stream: str, is_terminal: bool, destination: int | None, target: int
    ) -> int:
        """Two streams that lead to one place share one pty or pipe, which keeps their order."""
        if file in self._writers:
            return self._writers[file]
        reader, writer = _terminal_like(target) if is_terminal else os.pipe()
        try:
            if destination is None:
                is_read = self._have_read(relay.READ, stream, PRINTED, reader)
            else:
                is_read = self._have_read(relay.FORWARD, stream, DELIVERED, reader, destination)
        finally:
            os.close(reader)
        if not is_read:
            os.close(writer)
            return target
        self._writers[file] = writer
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
        added = {environment.PARENT: f"{link.name}:{self._call.id}", environment.STREAMS: child_streams.encode()}
        add_variables(settings, added)
        return True

    def _close_writers(self) -> None:
        while self._writers:
            os.close(self._writers.popitem()[1])

    def _send(self, kind: StreamEventType, metadata: SubprocessMetadata) -> None:
        about = ToolCallFields(id=self._call.id)
        if self._matched_by:
            about["name"], about["inferred"] = self._call.name, True
        self._link.send(StreamEvent(kind, tool_call=about, metadata=metadata))


def _terminal_like(terminal: int) -> tuple[int, int]:
    reader, writer = os.openpty()
    termios.tcsetwinsize(writer, termios.tcgetwinsize(terminal))
    return reader, writer


def command_line(arguments: Any) -> str:
    if isinstance(arguments, list | tuple):
        return keep_ends(shlex.join(map(os.fsdecode, arguments)), _COMMAND_CHARS)
    return keep_ends(os.fsdecode(arguments), _COMMAND_CHARS) if isinstance(arguments, str | bytes | os.PathLike) else ""
