"""A function in a worker thread of the viewer's own process: the demo, and `watch()`."""

import asyncio
import contextvars
import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import perf_counter

from toolwatch import posix
from toolwatch.forks import in_forked_children
from toolwatch.gate.settings import GateSettings
from toolwatch.probe.boot.startup import Probe
from toolwatch.probe.calls.ids import ids
from toolwatch.probe.link.controls import obey
from toolwatch.probe.link.gate import gate as probes_gate
from toolwatch.probe.link.process_state import follow_variables
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.protocol.payloads import ErrorMetadata
from toolwatch.sources.live_input import Intake
from toolwatch.sources.probes.hub import ProbeHub
from toolwatch.sources.probes.process_events import ProcessEvents
from toolwatch.sources.process_tree import ProcessTree
from toolwatch.sources.program import GRACE_S, Program
from toolwatch.sources.stdio.streams import ProgramStreams
from toolwatch.sources.worker.signal_handlers import WorkerSignals
from toolwatch.usage_error import UsageError
from toolwatch.values.errors import describe, format_traceback

INTERRUPTED_EXIT = 130


class Worker(Program):
    """With `ends_children`, quitting also ends the processes that this process has started."""

    def __init__(
        self,
        function: Callable[[], object],
        title: str,
        streams: ProgramStreams,
        gate_settings: GateSettings,
        *,
        ends_children: bool,
    ) -> None:
        super().__init__(title, streams, gate_settings)
        self.result: object = None
        self.error: BaseException | None = None
        self._function, self._ends_children = function, ends_children
        self._context = contextvars.copy_context()
        self._thread = threading.Thread(target=self._context.run, args=(self._work,), name="agent", daemon=True)
        self._signals = WorkerSignals(self._thread, self._throw)
        self._interruptible = False

    @contextmanager
    def hosted(self, intake: Intake) -> Iterator[None]:
        """Take the process's streams and put the probe in place. Enter it before the view starts."""
        ids.reset()
        with ExitStack() as stack:
            hub = self._begin_run(intake, perf_counter())
            link = hub.add(obey, os.getpid(), self.title)
            self._replace_descriptors(stack)
            stack.enter_context(Probe(link, self.streams.for_probes))
            probes_gate.fails_closed = self.gate_settings.always_on
            stack.callback(setattr, probes_gate, "fails_closed", False)
            stack.callback(hub.gate.lose_keys)
            stack.callback(follow_variables())
            stack.enter_context(self._signals)
            hub.receiver.start()
            yield

    def start(self, intake: Intake) -> None:
        self._thread.start()

    def stop(self, signal: int) -> None:
        assert self._hub
        children = ProcessTree([os.getpid()] if self._ends_children else [], with_roots=False)
        self._throw(KeyboardInterrupt)
        self._hub.gate.close()
        threading.Thread(target=self._signals.deliver, args=(signal,), daemon=True).start()
        children.end(GRACE_S / 4)
        self._exited.wait(GRACE_S)
        self._hub.dismiss_questions()
        self._end_run(self._hub, 128 + signal)

    def _tell_probes_of_pause(self, paused: bool) -> None:
        probes_gate.is_paused = paused

    def _replace_descriptors(self, stack: ExitStack) -> None:
        _flush_standard_streams()
        for fd, replacement in self.streams.replacements.items():
            real = os.dup(fd)
            stack.callback(os.close, real)
            stack.callback(os.dup2, real, fd)
            os.dup2(replacement, fd)
        stack.callback(_flush_standard_streams)
        self.streams.close_program_ends()
        for name, value in self.streams.quiet_animations().items():
            if name not in os.environ:
                os.environ[name] = value
                stack.callback(os.environ.pop, name, None)

    def _work(self) -> None:
        assert self._hub
        # As in the main thread, new threads are no daemons and `get_event_loop()` finds a loop.
        self._thread._daemonic = False  # type: ignore[attr-defined]
        asyncio.set_event_loop(loop := asyncio.new_event_loop())
        try:
            try:
                self._interruptible = True
                self.result = self._function()
            finally:
                self._interruptible = False
        except BaseException as error:
            self.error = error
        loop.close()
        self._exited.set()
        if self._stopped_by is None:
            self._end_run(self._hub, _exit_code(self.error))

    def _report_the_rest(self, hub: ProbeHub, exit_code: int) -> None:
        _flush_standard_streams()
        viewer.link = None
        hub.close()
        if isinstance(self.error, UsageError):
            hub.put(StreamEvent(StreamEventType.ERROR, error=str(self.error)))
        elif self.error and not isinstance(self.error, SystemExit | KeyboardInterrupt):
            about: ErrorMetadata = {"traceback": format_traceback(self.error)}
            hub.put(StreamEvent(StreamEventType.ERROR, error=describe(self.error), metadata=about))

    def _throw(self, error: type[BaseException]) -> None:
        """It lands when the thread next runs Python code, so not while it is blocked in a system call."""
        if self._interruptible:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._thread.ident or 0), ctypes.py_object(error))


def _exit_code(error: BaseException | None) -> int:
    if isinstance(error, SystemExit):
        return int(error.code or 0) if isinstance(error.code, int | None) else 1
    return 0 if error is None else INTERRUPTED_EXIT if isinstance(error, KeyboardInterrupt) else 1


def _flush_standard_streams() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, ValueError, OSError):  # Closed, detached or none.
            stream.flush()
    posix.flush_c_streams()


def _unlink_in_forked_child() -> None:
    """It has nobody to read the bridge. What it prints reaches the viewer through the descriptors."""
    if isinstance(viewer.link, ProcessEvents):
        viewer.link = None


in_forked_children(_unlink_in_forked_child)
