"""The messages from a probe to the viewer. `Reporter` writes each, and `deliver` reads it.

`journal.py` describes the four parts of a report. Times are those of `perf_counter`. Output, progress and the bodies
of HTTP exchanges come in floods, and are the payload as they are. Any other payload is the report's fields as JSON.
"""

from __future__ import annotations

from _operator import attrgetter, itemgetter
from itertools import groupby
from time import perf_counter

from toolwatch.protocol.plain_json import from_json, to_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, Protocol

    from toolwatch.protocol.events import StreamEvent
    from toolwatch.protocol.http_steps import HttpStep
    from toolwatch.protocol.journal import Report, Subject

    WriterFields = tuple[str | None, int, str, str]
    Metadata = dict[str, Any] | None

    class Listener(Protocol):
        """A method for each report. `ProbedProcess` in `sources/probes/probed_process.py` implements it."""

        def hello(self, pid: int, argv: list[str], parent: str | None) -> None: ...
        def parent(self, parent: str | None) -> None: ...
        def event(self, kind: str, fields: dict[str, Any]) -> None: ...
        def output(self, writer: WriterFields, time: float, text: str) -> None: ...
        def progress(self, call: str, time: float, text: str | None, done: float | None, about: Metadata) -> None: ...
        def http(self, kind: Any, exchange: str, time: float, body: bytes, details: Metadata) -> None: ...
        def secret(self, secret: str) -> None: ...
        def environment(self, variables: dict[str, str]) -> None: ...
        def question(self, key: str, kind: str, text: str, call_id: str | None, thread: int) -> None: ...
        def answered(self, key: str, approved: bool) -> None: ...
        def handlers(self, signals: list[int]) -> None: ...
        def catch_up(self, number: int | None) -> None: ...
        def crash(self, error: str, traceback: str) -> None: ...
        def exit(self) -> None: ...


ABOUT_SECRETS = (("secret",), ("environment",))
"""The viewer takes reports with these subjects as soon as it reads them, ahead of their turn."""

_EVENT_FIELDS = ("timestamp", "content", "tool_call", "metadata", "error", "is_reasoning", "agent_id")
_event_values = attrgetter("type", *_EVENT_FIELDS)
_LONG_TEXT = 2**16
_NO_NUMBER = float("nan")


class Reporter:
    """The probe's side. Each `send_NAME` ends up in the viewer as a call of `Listener.NAME`."""

    def __init__(self, write: Callable[[Subject, float, float, bytes], None]) -> None:
        self.write = write

    def send_hello(self, pid: int, argv: list[str], parent: str | None) -> None:
        """A process's first report. `parent` is the call that started it, as `LINK_NAME:CALL_ID`."""
        self._write_json("hello", pid, argv, parent)

    def send_parent(self, parent: str | None) -> None:
        """A pool's worker changes its parent with the work that it runs."""
        self._write_json("parent", parent)

    def send(self, event: StreamEvent) -> None:
        self.write(("event",), perf_counter(), _NO_NUMBER, to_json(_event_values(event)).encode())

    def send_output(self, writer: WriterFields, time: float, text: str) -> None:
        if len(text) <= _LONG_TEXT:
            self.write(("output", writer), time, _NO_NUMBER, text.encode("utf-8", "surrogatepass"))
            return
        for start in range(0, len(text), _LONG_TEXT):
            self.send_output(writer, time, text[start : start + _LONG_TEXT])

    def send_progress(
        self, call_id: str, time: float, text: str | None, fraction: float | None, metadata: Metadata
    ) -> None:
        subject = "progress", call_id, text is not None, None if metadata is None else to_json(metadata)
        payload = text.encode("utf-8", "surrogatepass") if text else b""
        self.write(subject, time, _NO_NUMBER if fraction is None else fraction, payload)

    def send_http(self, step: HttpStep) -> None:
        details = None if step.details is None else to_json(step.details)
        self.write(("http", step.kind, step.exchange, details), step.time, _NO_NUMBER, step.body)

    def send_secret(self, secret: str) -> None:
        self._write_json("secret", secret)

    def send_environment(self, variables: dict[str, str]) -> None:
        """Variables that are new or have changed. The viewer masks the values of the secret ones."""
        self._write_json("environment", variables)

    def send_question(self, key: str, kind: str, text: str, call_id: str | None, thread: int) -> None:
        self._write_json("question", key, kind, text, call_id, thread)

    def send_answered(self, key: str, approved: bool) -> None:
        self._write_json("answered", key, approved)

    def send_handlers(self, signals: list[int]) -> None:
        """Those of SIGTERM and SIGHUP that the process now has a handler for."""
        self._write_json("handlers", signals)

    def send_catch_up(self, number: int | None) -> None:
        """The viewer is to read the run's ptys and pipes before any later report. With a number, it then says so."""
        self._write_json("catch_up", number)

    def send_crash(self, error: str, traceback: str) -> None:
        self._write_json("crash", error, traceback)

    def send_exit(self) -> None:
        self._write_json("exit")

    def _write_json(self, name: str, *fields: object) -> None:
        self.write((name,), perf_counter(), _NO_NUMBER, to_json(fields).encode())


def deliver(report: Report, listener: Listener) -> None:
    subject, time, number, payload = report
    match subject:
        case "output", writer:
            listener.output(tuple(writer), time, payload.decode("utf-8", "surrogatepass"))
        case "progress", call_id, has_text, metadata:
            text = payload.decode("utf-8", "surrogatepass") if has_text else None
            fraction = number if number == number else None  # NaN alone differs from itself.
            listener.progress(call_id, time, text, fraction, metadata and from_json(metadata))
        case "http", kind, exchange, details:
            listener.http(kind, exchange, time, payload, details and from_json(details))
        case ("event",):
            kind, *values = from_json(payload.decode())
            listener.event(kind, dict(zip(_EVENT_FIELDS, values, strict=True)))
        case (name,):
            getattr(listener, name)(*from_json(payload.decode()))


def with_output_joined(reports: Iterable[Report]) -> Iterator[Report]:
    """Each run of one writer's pieces of text as one report, with the time of the last piece."""
    for subject, run in groupby(reports, itemgetter(0)):
        if subject[0] == "output":
            pieces = list(run)
            yield subject, pieces[-1][1], _NO_NUMBER, b"".join(map(itemgetter(3), pieces))
        else:
            yield from run
