"""Finding the call that started each sub-agent of a transcript.

Only the call's result is sure to name the agent, and it comes last. So that a sub-agent's work shows while it runs,
its file's metadata or its first prompt is used where that leaves no doubt.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from toolwatch.protocol.events import payload
from toolwatch.sources.formats.claude.calls import ClaudeCalls
from toolwatch.sources.formats.foreign_events import ForeignAgent, text_of
from toolwatch.sources.formats.format_reader import Record
from toolwatch.sources.formats.json_records import LONGEST_LINE

FROM_SIDE_FILE = "toolwatchSideFile"

_WORKFLOW = "toolwatchWorkflow"
_AGENT_TOOLS = ("Agent", "Task")
_STARTED_BY_NO_CALL = ("acompact-", "aprompt_suggestion-", "aside_question-")


def subagent_files(transcript: Path) -> Iterable[Path]:
    """Older versions kept the sub-agents of all a folder's sessions beside the transcripts."""
    files = list((transcript.with_suffix("") / "subagents").rglob("agent-*.jsonl"))
    for file in transcript.parent.glob("agent-*.jsonl"):
        with suppress(OSError, ValueError):
            if _session_of(file) == transcript.stem:
                files.append(file)
    return sorted(files)


@lru_cache(maxsize=10_000)
def _session_of(file: Path) -> object:
    """Raises `ValueError` while the first line is being written, so that nothing is cached."""
    with file.open("rb") as lines:
        return payload(json.loads(lines.readline(LONGEST_LINE))).get("sessionId")


def subagent_defaults(file: Path) -> Record:
    defaults = {FROM_SIDE_FILE: True, "isSidechain": True, "agentId": file.stem.removeprefix("agent-")}
    if file.parent.parent.name == "workflows":
        defaults[_WORKFLOW] = file.parent.name
    try:
        metadata = payload(json.loads(file.with_suffix(".meta.json").read_bytes()))
    except (OSError, ValueError):
        return defaults
    return defaults | {"startedBy": metadata.get("toolUseId")}


class Subagents:
    def __init__(self, calls: ClaudeCalls) -> None:
        self._calls = calls
        self._agents: dict[str, ForeignAgent] = {}
        self._claimed_calls: set[str] = set()
        self._waiting: dict[str, list[Record]] = {}
        """The lines of each sub-agent whose call is not known yet."""
        self._chains: dict[object, str] = {}
        self._workflow_calls: dict[object, str] = {}

    def id_of(self, line: Record) -> str:
        """Old versions give no id. There a sub-agent is a chain of lines, each naming the one before."""
        if agent_id := line.get("agentId"):
            return str(agent_id)
        first = self._chains[line.get("uuid")] = self._chains.get(line.get("parentUuid")) or str(line.get("uuid"))
        return first

    def agent(self, agent_id: str) -> ForeignAgent | None:
        return self._agents.get(agent_id)

    def link(self, agent_id: str, call: str) -> list[Record]:
        """Note which call started, or resumed, a sub-agent. Returns the lines that were waiting for that."""
        if call in self._calls.open or agent_id not in self._agents:
            self._agents[agent_id] = self._calls.agent_of(call)
            if call in self._workflow_calls.values():
                self._agents[agent_id] = self._agents[agent_id]._replace(instance=agent_id)
            self._claimed_calls.add(call)
        return self._waiting.pop(agent_id, [])

    def link_workflow(self, run_id: object, call: str) -> list[str]:
        """Note which call launched a workflow. Returns the ids of its agents that were waiting for that."""
        self._workflow_calls[run_id] = call
        return [agent_id for agent_id, lines in self._waiting.items() if lines[0].get(_WORKFLOW) == run_id]

    def hold(self, agent_id: str, line: Record) -> list[Record]:
        """Keep a line of an unlinked sub-agent. Returns all its lines if its call can be told by now."""
        lines = self._waiting.setdefault(agent_id, [])
        lines.append(line)
        if run_id := line.get(_WORKFLOW):
            return self.link(agent_id, call) if (call := self._workflow_calls.get(run_id)) else []
        if line.get("startedBy") in self._calls.uses:
            return self.link(agent_id, line["startedBy"])
        if line.get("startedBy") or agent_id.startswith(_STARTED_BY_NO_CALL):
            return []
        prompt = text_of(payload(lines[0].get("message")).get("content"))
        free = {
            key: call.arguments.get("prompt")
            for key, call in self._calls.open.items()
            if call.name in _AGENT_TOOLS and key not in self._claimed_calls
        }
        candidates = [key for key, given in free.items() if given == prompt] or list(free)
        return self.link(agent_id, candidates[0]) if len(candidates) == 1 else []

    def unlinked_lines(self) -> list[Record]:
        """The lines that are still waiting, once no more will come."""
        waiting, self._waiting = self._waiting, {}
        return [line for lines in waiting.values() for line in lines]
