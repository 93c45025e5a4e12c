"""Codex's `exec --json`. It has no times, and it numbers its items from 0 again in each run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

from toolwatch.protocol.events import StreamEvent, notice, payload
from toolwatch.sources.formats.foreign_events import (
    MAIN,
    ForeignCall,
    plan,
    run_end,
    run_failure,
    text_end,
    text_of,
    text_piece,
    uncounted_request,
)
from toolwatch.sources.formats.format_reader import FormatReader, Record
from toolwatch.sources.formats.numbers import number
from toolwatch.sources.formats.totals import CODEX_TOKENS, Totals, figures
from toolwatch.values.text import last_line

_TURN_RECORDS = ("thread.started", "turn.started", "turn.completed", "turn.failed")
_ITEM_RECORDS = ("item.started", "item.updated", "item.completed")
_CALLS = ("command_execution", "file_change", "mcp_tool_call", "web_search", "collab_tool_call")
_TEXTS = ("agent_message", "reasoning", "plan")


@dataclass
class _ExecCall(ForeignCall):
    shown: str = ""
    """The part of its output that has been reported."""


class CodexExecReader(FormatReader):
    name: ClassVar[str] = "codex"
    title: ClassVar[str] = "Codex exec --json"

    def __init__(self) -> None:
        self._thread = ""
        self._turn = 1
        self._open: dict[str, _ExecCall] = {}
        self._ended: set[str] = set()
        self._totals = Totals()
        self._mid_turn = False
        self._last_error: str | None = None
        self._failures: dict[str, str] = {}
        """Why each thread's last turn failed. A thread that is resumed with success has not failed."""

    @staticmethod
    def recognises(record: Record) -> bool:
        return record.get("type") in _TURN_RECORDS + _ITEM_RECORDS

    def read(self, record: Record) -> Iterable[StreamEvent] | None:
        kind = record.get("type")
        if kind == "error":
            # Retries are reported in the same way as fatal errors. Only what follows tells them apart.
            self._last_error = str(record["message"])
            return [notice(f"Codex: {self._last_error}")]
        if kind in _TURN_RECORDS:
            return list(self._turn_changed(record))
        if kind not in _ITEM_RECORDS:
            return None
        item, over = record["item"], kind == "item.completed"
        self._mid_turn, self._last_error = True, None
        if item["type"] in _CALLS:
            self.confirmed = True
            return list(self._call(item, over))
        if item["type"] in _TEXTS:
            text = text_piece(item["text"], MAIN, reasoning=item["type"] == "reasoning")
            return [text, text_end(MAIN)] if over else []
        if item["type"] == "todo_list":
            return [_plan(item["items"], over)]
        return [notice(f"Codex: {item['message']}")] if item["type"] == "error" else None

    def finish(self) -> Iterable[StreamEvent]:
        if self._mid_turn and self._totals.sums():
            yield uncounted_request()
        yield from map(run_failure, self._failures.values())
        failed = self._last_error and not self._last_error.startswith("Reconnecting")
        if failed:
            yield run_failure(str(self._last_error))
        yield from run_end(self._mid_turn and not failed, self._totals.sums())

    def _turn_changed(self, record: Record) -> Iterator[StreamEvent]:
        kind, noticed = record["type"], self._last_error
        self._mid_turn, self._last_error = kind.endswith(".started"), None
        if kind == "turn.failed":
            error = self._failures[self._thread] = payload(record.get("error")).get("message") or "the turn failed"
            if error != noticed:
                yield notice(f"Codex: {error}")
        elif kind == "turn.completed":
            self._failures.pop(self._thread, None)
            self._totals.restate(self._thread, figures(CODEX_TOKENS, record.get("usage")))
        else:
            self._thread = str(record.get("thread_id", self._thread))
            self._turn += bool(self._open or self._ended)
            yield from (call.interruption() for call in self._open.values())
            self._open, self._ended = {}, set()

    def _call(self, item: Record, over: bool) -> Iterator[StreamEvent]:
        key = str(item["id"])
        if key in self._ended:
            return
        name, arguments = _name_and_arguments(item)
        if (call := self._open.get(key)) is None:
            call = self._open[key] = _ExecCall(key if self._turn == 1 else f"{key}#{self._turn}", name)
            # A search starts before its query is known. An edit's arguments do not say what changes, so
            # given here they would make three different edits of one file "the same call".
            late = item["type"] == "file_change" or item.get("query") == ""
            yield call.start(None if late else arguments)
        output = item.get("aggregated_output") or ""
        whole_lines = output if over else output[: output.rfind("\n") + 1]
        if not call.shown.startswith(whole_lines):
            yield from call.output(whole_lines.removeprefix(call.shown))
            call.shown = whole_lines
        if over:
            for change in item.get("changes") or ():
                yield from call.output(change.get("diff"))
            yield _ending(call, item, arguments)
            self._ended.add(key)
            del self._open[key]


def _name_and_arguments(item: Record) -> tuple[str, Any]:
    if item["type"] == "mcp_tool_call":
        return ".".join(filter(None, (item.get("server"), item["tool"]))), item.get("arguments")
    if item["type"] == "file_change":
        paths = [change["path"] for change in item.get("changes") or ()]
        return item["type"], {"path": paths[0]} if len(paths) == 1 else {"paths": paths}
    given = {key: item[key] for key in ("command", "query", "prompt", "receiver_thread_ids") if item.get(key)}
    return item.get("tool") or item["type"], given or item.get("action") or {}


def _ending(call: _ExecCall, item: Record, arguments: Any) -> StreamEvent:
    status, code, error = item.get("status") or "completed", number(item.get("exit_code")), item.get("error")
    if status == "in_progress":  # The turn ended while it ran.
        return call.interruption(arguments=arguments)
    result = _result(item)
    if status == "completed" and not code and not error:
        summary = last_line(call.shown)
        return call.result(result, errors_as_text=code is None, arguments=arguments, summary=summary)
    if status == "declined":
        return call.failure(status, arguments=arguments)
    reason = f"exit status {code}" if code else payload(error).get("message") or error or result or status
    return call.failure(reason, arguments=arguments)


def _result(item: Record) -> Any:
    if result := payload(item.get("result")):
        return text_of(result.get("content")) or result.get("structured_content")
    if agents := payload(item.get("agents_states")):
        return "\n".join(state.get("message") or state["status"] for state in agents.values())
    if item.get("status") == "completed" and item.get("changes"):
        return ", ".join(map(_change, item["changes"]))
    return (item.get("aggregated_output") or "").rstrip() or None


def _change(change: Record) -> str:
    kind = change.get("kind", "update")  # A word, or an object whose type is that word.
    return f"{payload(kind).get('type', kind)} {change['path']}"


def _plan(items: list[Record], over: bool) -> StreamEvent:
    """Codex says only which steps are complete. While the turn lasts, the first of the others is under way."""
    current = None if over else next((item for item in items if not item.get("completed")), None)
    steps = {}
    for item in items:
        status = "completed" if item.get("completed") else "in_progress" if item is current else "pending"
        steps[item["text"]] = (item["text"], status)
    return plan(MAIN.name, steps)
