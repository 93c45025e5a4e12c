"""Model requests that are made with httpx2."""

from importlib import import_module

from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.http.httpx_clients import attach_to_clients


def attach(hooks: Hooks) -> None:
    attach_to_clients(hooks, import_module("httpx2"))
