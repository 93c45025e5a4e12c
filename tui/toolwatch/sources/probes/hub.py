"""All the watched processes of one run, and the output streams that the viewer reads for them."""

import itertools
import math
import os
import threading
from collections.abc import Callable
from time import perf_counter

from toolwatch.gate.gate import Gate
from toolwatch.gate.policy import FinishedExchange
from toolwatch.gate.settings import GateSettings
from toolwatch.probe.link.viewer import CAPTURED, DELIVERED, PRINTED
from toolwatch.protocol.controls import (
    Answer,
    Control,
    DecideMiss,
    EndSubprocess,
    LetOneThrough,
    Pause,
    RaiseLimit,
    StackRequest,
    StopRun,
)
from toolwatch.protocol.events import StreamEvent, StreamEventType, call_of, metadata_of
from toolwatch.protocol.inferred import INFERRED_ROW
from toolwatch.protocol.payloads import NoticeMetadata, StackMetadata, SubprocessMetadata, ToolCallFields
from toolwatch.protocol.scoping import scope_prefix
from toolwatch.sources.live_input import Intake
from toolwatch.sources.model_apis.gate_access import GateAccess
from toolwatch.sources.probes.process_events import ProbeControl, ProcessEvents
from toolwatch.sources.probes.receiver import Receiver
from toolwatch.sources.process_tree import ProcessTree
from toolwatch.sources.stdio.drawing import Drawing
from toolwatch.sources.stdio.lines import Writer
from toolwatch.sources.stdio.streams import ProgramStreams

_STACK_ANSWER_S = 1.0
_NO_ANSWER = "The process does not answer: a call into C code may be holding the interpreter lock (GIL)."
_SUBPROCESS_GRACE_S = 2.0


class ProbeHub:
    def __init__(self, intake: Intake, streams: ProgramStreams | None = None, gate: Gate | None = None) -> None:
        self.intake, self.put = intake, intake.put
        self.gate = gate or Gate(GateSettings(), intake.put)
        self.keep_exchange: Callable[[FinishedExchange], None] = lambda exchange: None
        self.draw: Callable[[str], bool] = streams.draw if streams else lambda text: False
        self.quit_at = math.inf
        """When the user quit, by `perf_counter`. Infinite until then."""
        self.on_subprocess: Callable[[str, bool], None] = lambda command, unprobed: None
        self.learn_new_secrets: Callable[[], None] = lambda: None
        """Called before text from a pty or pipe is used, which may have overtaken the report of a secret in it."""
        self._relay = streams.relay if streams else None
        self.receiver = Receiver(self._tick, self._relay)
        self._drawing = streams.drawing if streams else Drawing()
        self._live: dict[ProcessEvents, None] = {}
        self._numbers, self._stream_numbers = itertools.count(1), itertools.count(-1, -1)
        self._subprocesses: set[int] = set()
        self._being_ended: set[int] = set()
        self._stacks_asked: dict[str, float] = {}
        self._console = self.add(lambda message: None, 0, "")
        if streams and streams.relay:
            for stream, reader in streams.consoles:
                report = self._reporter(self._console, Writer(None, next(self._stream_numbers), stream, PRINTED))
                streams.relay.report_to(str(reader), report, streams.encoding, os.isatty(reader))

    @property
    def pids(self) -> list[int]:
        return [process.pid for process in list(self._live) if process.pid]

    def add(self, control: ProbeControl, pid: int, label: str) -> ProcessEvents:
        process = ProcessEvents(self, control, pid, label)
        self._live[process] = None
        return process

    def remove(self, process: ProcessEvents) -> None:
        if self._live.pop(process, False) is None:
            process.close()

    def close(self) -> None:
        """Report all that is left. What processes in the background write from now on is no part of the run."""
        with self.receiver.paused():
            self.receiver.catch_up()
            for writer, text in self._drawing.leftovers():
                self._console.lines.write(writer._replace(call_id=None), perf_counter(), text)
            for process in reversed(list(self._live)):
                self.remove(process)

    def gate_access(self, process: ProcessEvents) -> GateAccess:
        return GateAccess(
            self.gate, process.control, lambda own_id: process.prefix + own_id, lambda done: self.keep_exchange(done)
        )

    def next_prefix(self) -> str:
        return scope_prefix(next(self._numbers))

    def note(self, event: StreamEvent) -> None:
        """Keep track of what the keys can act on."""
        subprocess = metadata_of(event, SubprocessMetadata)
        if event.type is StreamEventType.SUBPROCESS_START and (pid := subprocess["pid"]):
            self._subprocesses.add(pid)
            self.on_subprocess(str(subprocess["command"]), bool(subprocess.get("unprobed")))
            self._expect_output(call_of(event)["id"] or "", pid, subprocess.pop("relayed", []))
        elif event.type is StreamEventType.SUBPROCESS_END:
            self._subprocesses.discard(subprocess["pid"])
            if subprocess["pid"] in self._being_ended:
                self._being_ended.discard(subprocess["pid"])
                subprocess["ended_by_person"] = True
        elif event.type is StreamEventType.CALL_STACK:
            self._stacks_asked.pop(call_of(event)["id"] or "", None)
        elif event.type is StreamEventType.NOTICE and metadata_of(event, NoticeMetadata).get("unread_request"):
            self.gate.note_uncounted()

    def without_drawing(self, writer: Writer, text: str) -> tuple[Writer, str]:
        """Put the text on the program's terminal if it was meant for it. Returns what the log gets, and from whom."""
        if writer.kind == CAPTURED:
            return writer, text
        if writer.kind == PRINTED and self.draw(text):
            return writer._replace(call_id=None, kind=DELIVERED), self._drawing.printed(writer, text)
        return writer, self._drawing.printed(writer, text)

    def end_drawing(self, process: ProcessEvents, call_id: str) -> None:
        """A call that ends in the middle of its drawing keeps what it has drawn last."""
        for writer, text in self._drawing.leftovers(lambda writer: writer.call_id == call_id):
            process.lines.write(writer, perf_counter(), text)

    def catch_up(self) -> None:
        self.receiver.catch_up()

    def finish_terminal_lines(self) -> str:
        """End the unfinished lines that were read from a pty or pipe. Before a read, the last is the question."""
        lines = [process.lines.finish(lambda writer: writer.thread < 0) for process in list(self._live)]
        return next(filter(None, reversed(lines)), "")

    def control(self, message: Control) -> None:
        """Every message from a view is handled here."""
        match message:
            case Answer():
                self._answer(message.key, message.text)
            case StackRequest():
                self._request_stack(message.call_id)
            case EndSubprocess():
                self._end_subprocess(message.pid)
            case Pause() | LetOneThrough() | RaiseLimit() | StopRun() | DecideMiss():
                self.gate.control(message)
            case _:
                raise TypeError(f"{type(message).__name__} has no handler")

    def dismiss_questions(self) -> None:
        """End every wait for an answer, as the end of input would."""
        for process in list(self._live):
            for key in list(process.open_questions):
                process.control(Answer(key, None))

    def _answer(self, key: str, answer: str | None) -> None:
        for process in list(self._live):
            for own_key, about in list(process.open_questions.items()):
                if about["approval_id"] == key:
                    process.control(Answer(own_key, answer))

    def _request_stack(self, call_id: str) -> None:
        if found := self._owner_of(call_id):
            process, own_id = found
            self._stacks_asked.setdefault(call_id, perf_counter())
            process.control(StackRequest(own_id))

    def _end_subprocess(self, pid: int) -> None:
        if pid in self._subprocesses:
            self._being_ended.add(pid)
            threading.Thread(target=lambda: ProcessTree([pid]).end(_SUBPROCESS_GRACE_S), daemon=True).start()

    def _expect_output(self, call_id: str, pid: int, relayed: list[tuple[str, str, str, bool]]) -> None:
        """Have what the relay reads for a subprocess shown on its call."""
        owner, own_id = self._owner_of(call_id) or (self._console, None)
        for key, stream, kind, is_pty in relayed:
            writer = Writer(own_id, pid if kind == CAPTURED else next(self._stream_numbers), stream, kind)
            if self._relay:
                self._relay.report_to(key, self._reporter(owner, writer), "utf-8", is_pty)

    def _owner_of(self, call_id: str) -> tuple[ProcessEvents, str] | None:
        """The process of an open or inferred call, and the id that the call has there."""
        for process in list(self._live):
            if (process.open_calls or process.has_made_requests) and call_id.startswith(process.prefix):
                own_id = call_id.removeprefix(process.prefix)
                if own_id in process.open_calls or INFERRED_ROW.fullmatch(own_id):
                    return process, own_id
        return None

    def _reporter(self, process: ProcessEvents, writer: Writer) -> Callable[[str], None]:
        def report(text: str) -> None:
            if self._console not in self._live:
                return
            owner, owners_writer = process, writer
            if process not in self._live:  # The subprocess has outlived the process that started it.
                owner, owners_writer = self._console, writer._replace(call_id=None)
            if text:
                self.learn_new_secrets()
                owner.send_output(owners_writer, perf_counter(), text)
            else:
                owner.lines.finish(lambda other: other == owners_writer)

        return report

    def _tick(self) -> None:
        self.gate.tick()
        for process in list(self._live):
            process.lines.show_drafts()
        for call_id, asked_at in list(self._stacks_asked.items()):
            if perf_counter() - asked_at >= _STACK_ANSWER_S:
                self._stacks_asked.pop(call_id, None)
                if self._owner_of(call_id):
                    about, why = ToolCallFields(id=call_id), StackMetadata(unavailable=_NO_ANSWER)
                    self.put(StreamEvent(StreamEventType.CALL_STACK, tool_call=about, metadata=why))
