"""The peer: OpenInference, sending its spans to a loopback collector."""

from collections.abc import Callable
from typing import Any


def instrument(instrumentor: Any, url: str) -> Callable[[], object]:
    """Returns the function that sends the spans that are still waiting."""
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{url}/traces"), max_queue_size=100_000))
    instrumentor.instrument(tracer_provider=provider)
    assert instrumentor.is_instrumented_by_opentelemetry
    return provider.force_flush
