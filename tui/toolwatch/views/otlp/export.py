"""The thread that turns events into spans, so that neither the program nor the screen waits for a collector."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from time import monotonic
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from toolwatch.protocol.events import PROGRESS, StreamEvent, StreamEventType
from toolwatch.usage_error import UsageError
from toolwatch.values.errors import describe
from toolwatch.values.text import cut_at_word, one_line

if TYPE_CHECKING:
    from toolwatch.views.otlp.collector import Collector

_FLUSH_S = 0.5
_BATCH = 256
_NOT_IN_SPANS = frozenset({PROGRESS, StreamEventType.CONSOLE_OUTPUT, StreamEventType.DELTA_TEXT})


class SpanExport:
    """Takes events as a `Recorder` does. It folds them itself, so it sees each call however the screen's run is cut."""

    def __init__(self, url: str) -> None:
        self._url = _traces_url(url)
        if not _sdk_is_installed():
            raise UsageError("--otlp needs the OpenTelemetry SDK: install toolwatch with its extra, 'toolwatch[otlp]'")
        self._waiting: deque[StreamEvent] = deque()
        self._closing = threading.Event()
        self._warned = threading.Lock()
        self._collector: Collector | None = None
        self._stopped = False

    def add(self, event: StreamEvent) -> None:
        if event.type not in _NOT_IN_SPANS and not self._stopped:
            self._waiting.append(event)

    def start(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._thread = threading.Thread(target=self._run, name="toolwatch-otlp", daemon=True)
        self._thread.start()

    def close(self, seconds: float | None = None) -> None:
        """Wait, for at most `seconds`, until all has been sent. A collector that is down is not waited for."""
        self._closing.set()
        began = monotonic()
        while self._thread.is_alive():
            problem = self._collector and self._collector.problem()
            if problem or (seconds is not None and monotonic() - began > seconds):
                self._warn_once(problem or "there was no time left")
                break
            self._thread.join(0.02)
        self._stopped = True

    def _run(self) -> None:
        try:
            self._export_until_closed()
        except Exception as error:  # Such as a setting in an `OTEL_` variable that the SDK refuses.
            self._stopped = True
            self._warn_once(describe(error))

    def _export_until_closed(self) -> None:
        from toolwatch.views.otlp.collector import Collector
        from toolwatch.views.otlp.spans import RunSpans

        collector = self._collector = Collector(self._url, self._warn_once)
        spans, last = RunSpans(collector.tracer), False
        while not last:
            last = self._closing.wait(_FLUSH_S)
            while self._waiting and not self._stopped:
                spans.add([self._waiting.popleft() for _ in range(min(len(self._waiting), _BATCH))])
                collector.send()
        if not self._stopped:
            spans.finish()
            collector.send(last=True)
        collector.close()

    def _warn_once(self, problem: str) -> None:
        if self._warned.acquire(blocking=False):
            address = urlsplit(self._url).netloc.rpartition("@")[2]
            self._warn(f"Not all spans reached {address}: {cut_at_word(one_line(problem), 200)}")


def _traces_url(url: str) -> str:
    """A collector's bare address stands for its usual traces path."""
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return url if parts.path.strip("/") else parts._replace(path="/v1/traces").geturl()
    raise UsageError("--otlp needs an http or https address, such as http://localhost:4318/v1/traces")


def _sdk_is_installed() -> bool:
    """The packages above these two are namespaces or empty, so looking for them loads next to nothing."""
    try:
        return all(map(find_spec, ("opentelemetry.sdk.trace", "opentelemetry.exporter.otlp.proto.http")))
    except ImportError:
        return False
