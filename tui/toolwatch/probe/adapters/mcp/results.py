"""How an MCP call ends: with its result, or later, as a background task that the server runs."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.values.json_data import as_text

Fields = dict[str, Any]


def fields_of(message: Any) -> Fields:
    """A message by the protocol's names, which mcp 1 and 2 share."""
    fields: Fields = message.model_dump(by_alias=True, exclude_none=True, warnings=False)
    return fields


def task_in(result: Fields) -> Fields | None:
    """The task that a server has started in place of answering. mcp 1 nests it, and mcp 2 does not."""
    task = result if result.get("resultType") == "task" else result.get("task")
    return task if isinstance(task, dict) and "taskId" in task else None


def end_with(call: ToolCall, result: Fields) -> None:
    blocks, structured = result.get("content") or [], result.get("structuredContent")
    texts = [block["text"] for block in blocks if block.get("type") == "text"]
    others = [_without_data(block) for block in blocks if block.get("type") != "text"]
    details = {"content": others} if others else {}
    if structured is not None and not _repeats(structured, texts):
        details["structuredContent"] = structured
    text = "\n".join(texts)
    if details and (result.get("isError") or call.is_duplicate):  # The row will have no result of ours.
        call.show(as_text(details))
    if result.get("isError"):
        call.fail(text or as_text(structured or "the server reported an error"))
    elif text:
        call.succeed({"text": text, **details} if details else text)
    else:
        call.succeed(details if len(details) > 1 else others or structured)


def show_error_details(call: ToolCall, error: Fields) -> None:
    """A JSON-RPC error's code and data are shown as output, since a framework may reword the failure."""
    if "code" in error:
        call.show(f"error {error['code']}" + (f": {as_text(error['data'])}" if "data" in error else ""))


def _without_data(block: Fields) -> Fields:
    """An image or a sound, with its size in place of its base64, which would crowd the text out."""
    if not isinstance(data := block.get("data"), str):
        return block
    return block | {"data": f"<{len(data.rstrip('=')) * 3 // 4} bytes>"}


def _repeats(structured: object, texts: list[str]) -> bool:
    """Most servers send the same value both ways, and put one that is not an object under `result`."""
    values = [_json_or_text(text) for text in texts]
    return any(structured in (form, {"result": form}) for forms in (texts, values) for form in (forms, *forms[:1]))


def _json_or_text(text: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


@dataclass
class _ServerTask:
    call: ToolCall
    status: str | None = None
    message: str | None = None


class Tasks:
    """Background tasks that have not ended. They are followed by what the program asks and is told: we never poll."""

    def __init__(self) -> None:
        self._by_session: WeakKeyDictionary[object, dict[str, _ServerTask]] = WeakKeyDictionary()

    def follow(self, session: object, task: Fields, call: ToolCall) -> None:
        self._by_session.setdefault(session, {})[task["taskId"]] = _ServerTask(call)
        self._note_status(session, task)

    def note_reply(self, session: object, request: Any, reply: Any, error: BaseException | None) -> None:
        if request.method == "tasks/result":
            if task := self._by_session.get(session, {}).get(task_id := fields_of(request.params)["taskId"]):
                if reply is not None:
                    end_with(task.call, fields_of(reply))
                elif error and task.status == "completed":
                    task.call.fail(error)
                self._forget_if_ended(session, task_id)
        elif reply is not None:
            status = fields_of(reply)
            if request.method == "tasks/cancel":  # In mcp 2 its reply is empty.
                status = {"taskId": fields_of(request.params)["taskId"], "status": "cancelled"} | status
            for each in status.get("tasks", [status]):
                self._note_status(session, each)

    def note_notification(self, session: object, notification: Any) -> None:
        if notification.method == "notifications/tasks/status":
            self._note_status(session, fields_of(notification.params))

    def close(self, session: object) -> None:
        for task in self._by_session.pop(session, {}).values():
            if task.status == "completed":  # Its result may be an error.
                task.call.interrupt("finished, but its result was never fetched")
            else:
                task.call.interrupt("the session closed before the task was seen to end")

    def _note_status(self, session: object, status: Fields) -> None:
        task = self._by_session.get(session, {}).get(status.get("taskId", ""))
        if task is None:
            return
        task.status, message = status.get("status"), status.get("statusMessage")
        if task.status == "failed":
            error = status.get("error", {})
            show_error_details(task.call, error)
            task.call.fail(error.get("message") or message or "the task failed")
        elif task.status == "cancelled":
            task.call.fail("cancelled")
        elif task.status == "completed" and "result" in status:
            end_with(task.call, status["result"])
        elif task.status == "completed":  # In mcp 1 the result, which may be an error, takes a request of its own.
            task.call.show("finished; its result has not been fetched\r")
        elif message and message != task.message:
            task.message = message
            task.call.show(message)
        self._forget_if_ended(session, status["taskId"])

    def _forget_if_ended(self, session: object, task_id: str) -> None:
        if self._by_session[session][task_id].call.ended:
            del self._by_session[session][task_id]
