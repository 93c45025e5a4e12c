"""The names of the activities."""

from toolwatch.core.model.time_totals import MODEL, TOOLS

__all__ = ["MODEL", "TOOLS"]
