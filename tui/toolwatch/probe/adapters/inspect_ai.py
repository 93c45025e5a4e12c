"""Inspect. Each sample is a group, and its score is the group's outcome.

Samples come through Inspect's public hooks. Those tell of a tool call only after its end, so the one function that
runs every call is wrapped.
"""

import sys
from _thread import get_ident
from collections import Counter
from time import perf_counter
from typing import Any

from toolwatch.probe.adapters.inspect_scores import verdict_on
from toolwatch.probe.calls.groups import current_group
from toolwatch.probe.calls.tool_call import ToolCall, current_call
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library
from toolwatch.probe.link.viewer import DELIVERED, viewer
from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.protocol.payloads import GroupEndMetadata

LIBRARY = Library(
    "Inspect",
    "inspect-ai",
    "inspect_ai",
    oldest="0.3.298",
    marker_module="inspect_ai.model._call_tools",
    lost="Rows do not say which sample they belong to, and tool calls are inferred from model requests.",
)


def attach(hooks: Hooks) -> None:
    from inspect_ai import hooks as public
    from inspect_ai.hooks import _startup
    from inspect_ai.model import _call_tools

    hooks.on(_call_tools, "call_tool", before=_begin_call, after=_end_call)
    samples = _Samples()

    class Subscriber(public.Hooks):  # type: ignore[misc]
        def enabled(self) -> bool:
            return hooks.attached

        def needs_full_sample(self) -> bool:
            return False

        async def on_task_start(self, data: Any) -> None:
            hooks.run(samples.name_task, data)

        async def on_sample_init(self, data: Any) -> None:
            hooks.run(samples.enter, data)

        async def on_sample_attempt_start(self, data: Any) -> None:
            hooks.run(samples.enter, data)

        async def on_sample_end(self, data: Any) -> None:
            hooks.run(samples.report_outcome, data)

    def leave_out_of_banner(hooked: Invocation) -> None:
        """Inspect prints the hooks that it finds, and the program's output must stay as it is."""
        hooked.result = [found for found in hooked.result or () if type(found).__module__ != __name__]

    public.hooks(name="toolwatch", description="Shows each sample and its score in toolwatch.")(Subscriber)
    with hooks.optional() as detail:
        detail.on(_startup, "_load_registry_hooks", after=leave_out_of_banner)
    with hooks.optional() as detail:
        detail.after_import("textual.app", _hear_display)


class _Samples:
    """A sample is named `task[id]`, with its epoch if there are several."""

    def __init__(self) -> None:
        self._tasks: dict[str, tuple[str, bool]] = {}
        self._uses: Counter[str] = Counter()

    def name_task(self, data: Any) -> None:
        """A task that runs again, as with another model, gets a number."""
        name = data.spec.task.rpartition("/")[2]
        if outer := current_group.get():
            name = f"{outer}: {name}"
        self._uses[name] += 1
        if self._uses[name] > 1:
            name = f"{name}#{self._uses[name]}"
        self._tasks[data.eval_id] = name, (data.spec.config.epochs or 1) > 1

    def enter(self, data: Any) -> None:
        """Inspect awaits this in the sample's own task."""
        current_group.set(self._name(data.eval_id, data.summary))

    def report_outcome(self, data: Any) -> None:
        verdict = verdict_on(data.sample)
        metadata = GroupEndMetadata(group=self._name(data.eval_id, data.sample), kind="sample", score=verdict.score)
        if verdict.outcome:
            metadata["outcome"] = verdict.outcome
        viewer.send(StreamEvent(StreamEventType.GROUP_END, metadata=metadata, error=verdict.error))

    def _name(self, eval_id: str, sample: Any) -> str:
        task, has_epochs = self._tasks.get(eval_id, ("sample", True))
        return f"{task}[{sample.id}, epoch {sample.epoch}]" if has_epochs else f"{task}[{sample.id}]"


def _hear_display(hooks: Hooks) -> None:
    """Inspect's full display keeps printed text for its own console, so it reaches no stream that is tapped."""
    hooks.on(sys.modules["textual.app"]._PrintCapture, "write", before=_report_print)


def _report_print(hooked: Invocation) -> None:
    stream, call, link = hooked["self"], current_call(), viewer.link
    if call and link and type(hooked["text"]) is str and type(stream.app).__module__.startswith("inspect_ai."):
        writer = call.id, get_ident(), "stderr" if stream.stderr else "stdout", DELIVERED
        link.send_output(writer, perf_counter(), hooked["text"])


def _begin_call(hooked: Invocation) -> ToolCall:
    call = hooked["call"]
    return ToolCall(call.function, call.arguments, id=call.id, source="inspect")


def _end_call(hooked: Invocation) -> None:
    if hooked.error is None:
        hooked.call.result = hooked.result[0]
