"""The SDK's tracer and exporter. The provider is our own, so a program's global one is left alone."""

import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Any

import requests
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import SpanExportResult
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

_SPANS_A_REQUEST = 100
_PATIENCE_S = 2.0
_PAUSE_WHILE_DOWN_S = 30.0
_SPANS_KEPT_WHILE_DOWN = 5_000
_DOWN = (None, 408, 429, 502, 503, 504)
"""No answer, or a status that asks for the same spans later."""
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
        self._status: int | None = None
        session = requests.Session()
        session.hooks["response"].append(self._read_answer)
        # A credential provider supplies the session itself, and one of ours would replace it.
        has_provider = any(name.startswith("OTEL_") and name.endswith("_CREDENTIAL_PROVIDER") for name in os.environ)
        self._exporter = OTLPSpanExporter(url, session=None if has_provider else session)
        named = os.environ.get("OTEL_SERVICE_NAME") or "service.name" in os.environ.get("OTEL_RESOURCE_ATTRIBUTES", "")
        resource = Resource.create({} if named else {"service.name": "toolwatch"})
        # Variables that switch tracing off are meant for the program: `--otlp` asks for these spans.
        provider = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False)
        provider._disabled = False  # The SDK has no argument that overrides `OTEL_SDK_DISABLED`.
        provider.add_span_processor(self)
        self.tracer = provider.get_tracer("toolwatch")

    def on_end(self, span: ReadableSpan) -> None:
        self._ended.append(span)

    def send(self, last: bool = False) -> None:
        """A batch that is refused is lost. While the collector is down, spans wait, because each try takes seconds."""
        if monotonic() < self._paused_until and not last:
            del self._ended[:-_SPANS_KEPT_WHILE_DOWN]
            return
        while batch := self._ended[:_SPANS_A_REQUEST]:
            if not self._export(batch) and self._status in _DOWN:
                self._paused_until = monotonic() + _PAUSE_WHILE_DOWN_S
                return
            del self._ended[:_SPANS_A_REQUEST]

    def _export(self, spans: list[ReadableSpan]) -> bool:
        self._log.latest, self._status, self._sending_since = "", None, monotonic()
        if not (accepted := self._exporter.export(spans) is SpanExportResult.SUCCESS):
            self._warn(self._log.connection_problem or self._log.latest or "the collector refused them")
        self._log.connection_problem, self._sending_since = "", None
        return accepted

    def _read_answer(self, response: requests.Response, **_: Any) -> None:
        """The SDK takes any 200 for success, although its body may say that some spans were rejected."""
        self._status = response.status_code
        with suppress(DecodeError):
            partial = ExportTraceServiceResponse.FromString(response.content).partial_success
            if response.ok and partial.rejected_spans:
                self._warn(f"it rejected {partial.rejected_spans}: {partial.error_message or 'no reason given'}")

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
