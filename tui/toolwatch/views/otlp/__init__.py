"""Sending a run to an OpenTelemetry collector. The SDK is an extra, and is loaded only on the export's own thread."""

from toolwatch.views.otlp.export import SpanExport

__all__ = ["SpanExport"]
