"""Starlette and FastAPI. A call or a model request belongs to the HTTP request that the program is serving."""

import itertools
import os
import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from toolwatch.probe.calls.groups import current_group
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library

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

    def attach_to(app_class: type) -> None:
        hooks.on(app_class, "__call__", before=name_the_request)
        hooks.wrap(app_class, "__call__", _with_asgi_signature)

    attach_to(Starlette)
    hooks.after_import("fastapi.applications", lambda _: attach_to(sys.modules["fastapi.applications"].FastAPI))


def _with_asgi_signature(hooked: Callable[..., Any]) -> Callable[..., Any]:
    """uvicorn calls an app with no arguments, and takes it for a factory of apps unless that raises `TypeError`."""

    async def serve(self: object, scope: object, receive: object, send: object) -> Any:
        return await hooked(self, scope, receive, send)

    return serve


def _calling_test() -> str | None:
    """The test that calls the app in its own process. Any other group here is left over from an earlier request."""
    group = current_group.get()
    return group if group and os.environ.get("PYTEST_CURRENT_TEST", "").startswith(f"{group} (") else None
