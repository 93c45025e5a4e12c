"""Joining a stream's writes into lines, each reported as the output of the call that wrote it."""

import threading
from time import perf_counter

from toolwatch.core.events import PROGRESS, StreamEvent, StreamEventType
from toolwatch.probe import secrets
from toolwatch.probe.calls import ToolCall, current_call
from toolwatch.probe.viewer import viewer

_LONGEST_LINE = 2**20  # Text that never ends its line is reported in pieces of this size.

_Writer = tuple[ToolCall | None, int]


class Printed:
    """Each call and thread has an unfinished line of its own, so concurrent prints never mix."""

    def __init__(self, stream: str) -> None:
        self._metadata = {"stream": stream, "printed": True}
        self._unfinished: dict[_Writer, str] = {}
        self._shown: dict[_Writer, str] = {}
        self._lock = threading.RLock()

    def write(self, text: str) -> None:
        """Text written by the running thread or task."""
        self.write_for((current_call(), threading.get_ident()), text)

    def write_for(self, writer: _Writer, text: str) -> None:
        call = writer[0]
        with self._lock:
            end = max(text.rfind("\n"), text.rfind("\r")) + 1
            before = self._unfinished.pop(writer, "")
            rest = text[end:] if end else before + text
            if end:
                self._shown.pop(writer, None)
                self._report(call, before + text[:end])
            if len(rest) > _LONGEST_LINE:
                self._report(call, rest + "\n")
            elif rest:
                self._unfinished[writer] = rest
                if call and self._finish_call not in call.before_end:
                    call.before_end.append(self._finish_call)

    def take_prompt(self) -> str:
        """End the running thread's unfinished line, and return it: before a read, that is the question."""
        return self._finish((current_call(), threading.get_ident()))

    def show_unfinished(self) -> None:
        """Report each line that is still being written, as one that its next version replaces."""
        with self._lock:
            for writer, text in list(self._unfinished.items()):
                if self._shown.get(writer) != text:
                    self._shown[writer] = text
                    self._report(writer[0], text + "\r")

    def finish_all(self) -> None:
        for writer in list(self._unfinished):
            self._finish(writer)

    def _finish_call(self, call: ToolCall) -> None:
        for writer in list(self._unfinished):
            if writer[0] is call:
                self._finish(writer)

    def _finish(self, writer: _Writer) -> str:
        with self._lock:
            self._shown.pop(writer, None)
            if text := self._unfinished.pop(writer, ""):
                self._report(writer[0], text + "\n")
            return text

    def _report(self, call: ToolCall | None, text: str) -> None:
        if call:
            call.printed(StreamEvent(PROGRESS, perf_counter(), text, None, self._metadata))
        else:
            text = secrets.scrubbed(text, tuple(secrets.recent))
            viewer.send(StreamEvent(StreamEventType.CONSOLE_OUTPUT, content=text, metadata=self._metadata))
