"""PraisonAI's console prompt as a question in the viewer. A backend of the script's own never comes through here."""

import asyncio
import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import copy_context
from typing import Any
from weakref import WeakKeyDictionary

from toolwatch.probe.calls.tool_call import ToolCall, current_call
from toolwatch.probe.hooking.patches import Patches
from toolwatch.probe.link.questions import questions
from toolwatch.protocol.controls import YES
from toolwatch.values.json_data import portable_arguments

_Method = Callable[..., Any]

_approved: WeakKeyDictionary[ToolCall, list[dict[str, Any]]] = WeakKeyDictionary()


def attach(patches: Patches) -> None:
    from praisonaiagents.approval import ApprovalDecision, ConsoleBackend  # type: ignore[import-untyped]

    def is_ours(backend: object) -> bool:
        return questions.viewer_answers and type(backend) is ConsoleBackend

    def decision(approved: bool) -> Any:
        """In the console's words, which the model gets to read."""
        reason = "User approved (once)" if approved else "User denied"
        return ApprovalDecision(approved=approved, reason=reason, approver="console")

    def asking(original: _Method) -> _Method:
        def ask(backend: object, request: Any, *args: Any, **kwargs: Any) -> Any:
            return decision(_allowed(request)) if is_ours(backend) else original(backend, request, *args, **kwargs)

        return ask

    def asking_async(original: _Method) -> _Method:
        async def ask(backend: object, request: Any, *args: Any, **kwargs: Any) -> Any:
            if is_ours(backend):
                return decision(await _allowed_in_thread(request))
            return await original(backend, request, *args, **kwargs)

        return ask

    patches.wrap(ConsoleBackend, "request_approval_sync", asking)
    patches.wrap(ConsoleBackend, "request_approval", asking_async)


def _allowed(request: Any) -> bool:
    """PraisonAI asks again within a call: on a retry, and for a `@require_approval` tool. The person is asked once."""
    call = current_call()
    earlier = _approved.setdefault(call, []) if call and call.name == request.tool_name else []
    # On a method, the decorator counts `self` among the arguments.
    arguments = {name: value for name, value in request.arguments.items() if name != "self" or request.agent_name}
    if arguments not in earlier and questions.ask(_question(request, arguments), "confirm") == YES:
        earlier.append(arguments)
    return arguments in earlier


def _question(request: Any, arguments: dict[str, Any]) -> str:
    plain = portable_arguments(arguments)
    listed = ", ".join(f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in plain.items())
    return f"{request.tool_name}({listed}) needs approval: {request.risk_level} risk"


async def _allowed_in_thread(request: Any) -> bool:
    """Not the loop's executor: `asyncio.run` would wait there for an answer that nobody needs any more."""
    answer: Future[bool] = Future()
    answer.set_running_or_notify_cancel()

    def ask() -> None:
        try:
            answer.set_result(_allowed(request))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=copy_context().run, args=(ask,), daemon=True).start()
    return await asyncio.wrap_future(answer)
