"""Model requests that are made with requests."""

from toolwatch.probe.http.urllib3 import attach

__all__ = ["attach"]
