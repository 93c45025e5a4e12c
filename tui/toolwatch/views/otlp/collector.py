"""The SDK's tracer and exporter. The provider is our own, so a program's global one is left alone."""

import logging
import os
import re
from collections.abc import Callable
from time import monotonic

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import SpanExportResult

_SPANS_A_REQUEST = 100
_PATIENCE_S = 2.0
_PAUSE_AFTER_FAILURE_S = 30.0
_CANNOT_CONNECT = re.compile(r"\[Errno -?\d+\] ([\w ]+)")


class Collector(SpanProcessor):
    """Spans wait here until `send`. The SDK's own batching would drop them when a file is read faster than sent."""

    def __init__(self, url: str, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._ended: list[ReadableSpan] = []
        self._sending_since: float | None = None
        self._paused_until = 0.0
        self._log = _SdkLog()
        logging.getLogger("opentelemetry").addHandler(self._log)
        self._exporter = OTLPSpanExporter(url)
        named = os.environ.get("OTEL_SERVICE_NAME") or "service.name" in os.environ.get("OTEL_RESOURCE_ATTRIBUTES", "")
        resource = Resource.create({} if named else {"service.name": "toolwatch"})
        provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        provider.add_span_processor(self)
        self.tracer = provider.get_tracer("toolwatch")

    def on_end(self, span: ReadableSpan) -> None:
        self._ended.append(span)

    def send(self) -> None:
        """After a failure, spans are dropped for a while: each try takes seconds, and they would pile up."""
        spans, self._ended = self._ended, []
        for start in range(0, len(spans), _SPANS_A_REQUEST):
            if monotonic() < self._paused_until:
                return
            self._log.latest, self._sending_since = "", monotonic()
            if self._exporter.export(spans[start : start + _SPANS_A_REQUEST]) is not SpanExportResult.SUCCESS:
                self._warn(self._log.connection_problem or self._log.latest or "the collector refused them")
                self._paused_until = monotonic() + _PAUSE_AFTER_FAILURE_S
            self._log.connection_problem, self._sending_since = "", None

    def problem(self) -> str | None:
        """For another thread: why the request that is being sent is not worth waiting for."""
        since = self._sending_since
        if since is not None and monotonic() - since > _PATIENCE_S:
            return self._log.connection_problem or self._log.latest or "the collector does not answer"
        return self._log.connection_problem or None

    def close(self) -> None:
        self._exporter.shutdown()  # type: ignore[no-untyped-call]
        logging.getLogger("opentelemetry").removeHandler(self._log)


class _SdkLog(logging.Handler):
    """The SDK tells why a request failed only in its log, which without a handler would be printed over the screen."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.latest = self.connection_problem = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.latest = record.getMessage()
        if found := _CANNOT_CONNECT.search(self.latest):
            self.connection_problem = found[1].strip()
