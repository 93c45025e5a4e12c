"""The tool calls in a rollout, joined to their outputs, their late exit codes and the calls that poll them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from toolwatch.protocol.events import StreamEvent, payload
from toolwatch.sources.formats.codex.outputs import CallEnding, ending_of
from toolwatch.sources.formats.foreign_events import MAIN, ForeignCall, plan, text_of
from toolwatch.sources.formats.format_reader import Record
from toolwatch.sources.formats.numbers import number
from toolwatch.values.text import last_line

SAME_MOMENT_S = 0.002
"""Lines this close were written together, after the fact, so the time between them is no duration."""

_RUN_BY_THE_API = ("web_search_call", "image_generation_call")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)


@dataclass(slots=True)
class _RolloutCall(ForeignCall):
    started: float | None = None
    polls: tuple[str, str] | None = None
    """The handle of the earlier call that this one asks after."""
    handle: tuple[str, str] | None = None
    """Set while it goes on in the background."""
    verdict: CallEnding | None = None
    """What an `_end` event said before the output came."""
    failed_step: CallEnding | None = None
    """A script completes although a command in it has failed."""


class RolloutCalls:
    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._open: dict[str, _RolloutCall] = {}
        self._succeeded: dict[str, _RolloutCall] = {}
        self._handles: set[tuple[str, str]] = set()
        self._count = 0

    def start(self, item: Record, time: float | None) -> list[StreamEvent]:
        """The first event is the call's start."""
        self._count += 1
        key = str(item.get("call_id") or item.get("id") or f"call_{self._count}")
        name, arguments = _name_and_arguments(item)
        call = _RolloutCall(f"{key}#{self._count}" if key in self._seen else key, name, started=time)
        self._seen.add(key)
        if item["type"] in _RUN_BY_THE_API:  # Written once it is over.
            failed = item.get("status") == "failed"
            return [call.start(arguments), call.failure("failed") if failed else call.result(None)]
        events, given = [call.start(arguments, time)], payload(arguments)
        if name == "write_stdin":
            call.polls = "session", str(given.get("session_id"))
        elif name == "wait" and "cell_id" in given:
            call.polls = "cell", str(given["cell_id"])
        elif name == "update_plan" and isinstance(given.get("plan"), list):
            steps = [(str(step.get("step")), str(step.get("status"))) for step in map(payload, given["plan"])]
            events.append(plan(MAIN.name, {step[0]: step for step in steps}))
        self._open[key] = call
        return events

    def written_with_its_start(self, key: str, time: float | None) -> bool:
        call = self._open.get(key)
        return bool(call and call.started is not None and time is not None and time - call.started < SAME_MOMENT_S)

    def output(self, item: Record, time: float | None) -> Iterator[StreamEvent]:
        key = str(item["call_id"])
        if key not in self._seen:  # The file begins after the call did.
            self._seen.add(key)
            self._open[key] = _RolloutCall(key, None)
            yield self._open[key].start(None)
        if (call := self._open.get(key)) is None:
            return
        ending = ending_of(call.name, item.get("output"))
        if call.polls and (ending.exit_code is not None or ending.handle or call.name == "wait"):
            if polled := next((key for key, other in self._open.items() if other.handle == call.polls), None):
                yield from self._report(polled, ending, time)
            if ending.handle or call.polls in self._handles:
                del self._open[key]  # The poll itself worked, however the command went.
                yield call.result(ending.text, time, errors_as_text=False, summary=last_line(ending.text))
                return
        if call.verdict and not ending.interrupted:
            ending = call.verdict._replace(text=ending.text)
        yield from self._report(key, ending, time)

    def ended(self, key: str, event: Record, time: float | None) -> Iterator[StreamEvent]:
        """An event that says how a call went. It may come before the call's output, or after it."""
        if (verdict := _verdict(event)) is None:
            return
        if (call := self._open.get(key)) and call.handle:
            yield from self._report(key, verdict, time)
        elif call:
            call.verdict = verdict
        elif (error := _error_of(verdict)) and (call := self._succeeded.pop(key, None)):
            yield call.failure(error, time)
        elif error and key not in self._seen:
            yield from self._step_failed(key, event, verdict, time)

    def _step_failed(self, key: str, event: Record, verdict: CallEnding, time: float | None) -> Iterator[StreamEvent]:
        """What a script runs is not a call of the model's. If it has outlived its script, it gets a row of its own."""
        if scripts := [call for call in self._open.values() if call.name == "exec"]:
            scripts[-1].failed_step = scripts[-1].failed_step or verdict
        elif key.startswith("exec-"):
            self._seen.add(key)
            self._open[key] = _RolloutCall(key, "exec_command")
            yield self._open[key].start({"command": event.get("command")})
            yield from self._report(key, verdict._replace(text=event.get("aggregated_output") or ""), time)

    def interrupt(self, time: float | None) -> Iterator[StreamEvent]:
        """The turn is over, so a call that has no output will get none. Background commands go on."""
        for key, call in list(self._open.items()):
            if call.verdict:
                yield from self._report(key, call.verdict, time)
            elif not call.handle:
                del self._open[key]
                yield call.interruption(time)

    def _report(self, key: str, ending: CallEnding, time: float | None) -> Iterator[StreamEvent]:
        call = self._open[key]
        if call.failed_step and not (ending.handle or ending.interrupted or _error_of(ending)):
            ending = call.failed_step._replace(text=ending.text)
        is_command = ending.exit_code is not None or ending.handle or call.handle
        if is_command:
            yield from call.output(ending.text, time)
        if ending.handle:
            call.handle = ending.handle
            self._handles.add(ending.handle)
            return
        del self._open[key]
        if ending.interrupted:
            yield call.interruption(time)
        elif error := _error_of(ending):
            yield call.failure(error, time)
        else:
            self._succeeded[key] = call
            summary = last_line(ending.text) if is_command else None
            yield call.result(ending.text, time, errors_as_text=not is_command, summary=summary)


def _error_of(ending: CallEnding) -> str | None:
    return ending.error or (f"exit status {ending.exit_code:g}" if ending.exit_code else None)


def _verdict(event: Record) -> CallEnding | None:
    result, code = payload(event.get("result")), number(event.get("exit_code"))
    if "Err" in result:
        return CallEnding("", error=str(result["Err"]))
    reply = payload(result.get("Ok", result))
    if reply.get("isError") or reply.get("is_error"):
        return CallEnding("", error=text_of(reply.get("content")) or "failed")
    if event.get("status") == "declined":
        return CallEnding("", error="declined")
    if not code and (event.get("success") is False or event.get("status") == "failed"):
        return CallEnding("", error=event.get("stderr") or payload(event.get("error")).get("message") or "failed")
    return CallEnding("", 0 if code is None else code) if code is not None or event.get("success") else None


def _name_and_arguments(item: Record) -> tuple[str, Any]:
    name = item.get("name") or item["type"].removesuffix("_call")
    if isinstance(text := item.get("input"), str):
        files = _PATCHED_FILE.findall(text) if name == "apply_patch" else None
        return name, {"path": ", ".join(files), "input": text} if files else {"input": text}
    arguments = item.get("arguments", item.get("action"))
    try:
        return name, json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return name, arguments
