"""The system prompts and tool definitions of a run. The page shows each once, however many requests sent it."""

import json
from dataclasses import dataclass, field

from toolwatch.core.model.run import Run
from toolwatch.protocol.payloads import OfferedToolFields


@dataclass
class Prompts:
    """They are numbered from 1, in the order in which they were first sent."""

    systems: dict[str, int] = field(default_factory=dict)
    tool_sets: list[tuple[OfferedToolFields, ...]] = field(default_factory=list)
    tool_set_of: dict[str, int] = field(default_factory=dict)
    """By the id of a request."""


def prompts_of(run: Run) -> Prompts:
    prompts = Prompts()
    by_text: dict[str, int] = {}
    by_identity: dict[int, int] = {}  # Requests share one tuple, which is written out only once.
    for call in run.calls.values():
        if call.request and call.request.system:
            prompts.systems.setdefault(call.request.system, len(prompts.systems) + 1)
        if call.request and (tools := call.request.tools):
            if id(tools) not in by_identity:
                by_identity[id(tools)] = number = by_text.setdefault(json.dumps(tools), len(by_text) + 1)
                if number > len(prompts.tool_sets):
                    prompts.tool_sets.append(tools)
            prompts.tool_set_of[call.id] = by_identity[id(tools)]
    return prompts
