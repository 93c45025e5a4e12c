"""Starlette and FastAPI. A call or a model request belongs to the HTTP request that the program is serving."""

import itertools
import os
import sys
from contextvars import ContextVar

from toolwatch.probe.adapters.hooks import Hooks, Invocation, Library
from toolwatch.probe.groups import current_group

LIBRARY = Library("Starlette", "starlette", "starlette", lost="Rows do not say which HTTP request they belong to.")
_named_scope: ContextVar[object] = ContextVar("toolwatch_asgi_scope", default=None)


def attach(hooks: Hooks) -> None:
    from starlette.applications import Starlette

    numbers = itertools.count(1)

    def name_the_request(hooked: Invocation) -> None:
        scope = hooked["scope"]
        # A mounted app is given a scope that names the outer one, and FastAPI may hand its own on to Starlette.
        if scope["type"] in ("http", "websocket") and "app" not in scope and _named_scope.get() is not scope:
            hooked.set_variable(_named_scope, scope)
            request = f"{scope.get('method', 'WebSocket')} {scope['path']} #{next(numbers)}"
            hooked.set_variable(current_group, f"{test}: {request}" if (test := _calling_test()) else request)

    def attach_to_fastapi(hooks: Hooks) -> None:
        hooks.on(sys.modules["fastapi.applications"].FastAPI, "__call__", before=name_the_request)

    hooks.on(Starlette, "__call__", before=name_the_request)
    hooks.after_import("fastapi.applications", attach_to_fastapi)


def _calling_test() -> str | None:
    """The test that calls the app in its own process. Any other group here is left over from an earlier request."""
    group = current_group.get()
    return group if group and os.environ.get("PYTEST_CURRENT_TEST", "").startswith(f"{group} (") else None
