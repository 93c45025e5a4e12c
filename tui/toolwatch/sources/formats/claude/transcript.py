"""The transcript that Claude Code keeps of a session, `projects/<folder>/<id>.jsonl`, with its sub-agents' files."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from toolwatch.protocol.events import StreamEvent, StreamEventType, notice, payload
from toolwatch.sources.formats.claude import subagents
from toolwatch.sources.formats.claude.background import NOTIFICATION, notified_tasks
from toolwatch.sources.formats.claude.calls import INTERRUPTED_BY_USER, ClaudeCalls
from toolwatch.sources.formats.claude.messages import ONLY_ON_DISK, SYNTHETIC, ClaudeMessages, blocks_of
from toolwatch.sources.formats.claude.prompts import slash_command, typed_text
from toolwatch.sources.formats.foreign_events import (
    MAIN,
    ForeignAgent,
    run_end,
    run_failure,
    run_start,
    text_of,
    user_message,
)
from toolwatch.sources.formats.format_reader import FormatReader, Record
from toolwatch.sources.formats.numbers import seconds

_FIRST_LINES = {
    "file-history-snapshot": "snapshot",
    "queue-operation": "operation",
    "permission-mode": "permissionMode",
    "summary": "leafUuid",
}
_UNLINKED = ForeignAgent("sub-agent")
_TEXT = StreamEventType.MODEL_DELTA


class ClaudeTranscriptReader(FormatReader):
    name: ClassVar[str] = "claude"
    title: ClassVar[str] = "a Claude Code transcript"

    def __init__(self) -> None:
        self._calls = ClaudeCalls(tasks_are_announced=False)
        self._messages = ClaudeMessages(self._calls)
        self._replies = self._messages.replies
        self._subagents = subagents.Subagents(self._calls)
        self._seen_lines: set[object] = set()
        self._begun = self._mid_turn = False
        self._main_agent_id: object = None
        """Set where a sub-agent's file is opened by itself."""
        self._command: tuple[str, Record] | None = None
        """A slash command and its line. It is a prompt only if the model then replies."""
        self._api_error: str | None = None
        self._early_results: dict[str, tuple[Record, ForeignAgent]] = {}
        """A quick call's result can be written before the call. It waits here, by the call's id."""

    @staticmethod
    def recognises(record: Record) -> bool:
        kind = str(record.get("type"))
        if kind in ("user", "assistant"):
            return not ONLY_ON_DISK.isdisjoint(record) and "content" in payload(record.get("message"))
        return _FIRST_LINES.get(kind) in record

    @staticmethod
    def side_files(path: Path) -> Iterable[Path]:
        return subagents.subagent_files(path)

    @staticmethod
    def side_file_defaults(side_file: Path) -> Record:
        return subagents.subagent_defaults(side_file)

    def read(self, record: Record) -> Iterable[StreamEvent] | None:
        match kind := record["type"]:
            case "assistant" | "user":
                return self._message(record)
            case "progress":
                return self._progress(record, record["data"])
            case "queue-operation":
                return self._notifications(text_of(record.get("content")), record)
            case "attachment":
                return self._attachment(record, payload(record.get("attachment")))
            case "system":
                return self._system(record)
        # Each version adds types of bookkeeping. Only one that may hold part of the conversation is worth a warning.
        return None if "message" in record or "call" in kind or kind in ("tool_use", "tool_result") else ()

    def caught_up(self) -> Iterable[StreamEvent]:
        return self._replies.close_all(also_thinking=False)

    def finish(self) -> Iterable[StreamEvent]:
        for line in self._subagents.unlinked_lines():  # Their calls and tokens count, but their text is no answer.
            with suppress(Exception):
                yield from (event for event in self._conversation(line, _UNLINKED) if event.type is not _TEXT)
        for line, agent in self._early_results.values():  # Their calls never came.
            with suppress(Exception):
                yield from self._results(line, agent, seconds(line.get("timestamp")))
        yield from self._replies.close_all(also_thinking=not self._mid_turn)
        if self._api_error:
            yield run_failure(self._api_error)
        yield from run_end(self._mid_turn)

    def _message(self, line: Record) -> list[StreamEvent]:
        if not self._begun and line.get("isSidechain") and subagents.FROM_SIDE_FILE not in line:
            self._main_agent_id = line.get("agentId")
        if not line.get("isSidechain") or (self._main_agent_id and line.get("agentId") == self._main_agent_id):
            return self._conversation(line, MAIN)
        agent_id = self._subagents.id_of(line)
        if agent := self._subagents.agent(agent_id):
            return self._conversation(line, agent)
        blocks_of(line["message"])  # A malformed line is counted now, so it cannot spoil those it would wait with.
        return self._held_lines(agent_id, self._subagents.hold(agent_id, line))

    def _link(self, agent_id: object, call: object) -> list[StreamEvent]:
        if not (isinstance(agent_id, str) and isinstance(call, str)):
            return []
        return self._held_lines(agent_id, self._subagents.link(agent_id, call))

    def _held_lines(self, agent_id: str, lines: list[Record]) -> list[StreamEvent]:
        agent = self._subagents.agent(agent_id)
        return [event for line in lines for event in self._conversation(line, agent)] if agent else []

    def _conversation(self, line: Record, agent: ForeignAgent) -> list[StreamEvent]:
        """History can be written twice, and a sub-agent's lines are copied to `progress` lines. Each counts once."""
        if self._seen(line):
            return []
        blocks, time = blocks_of(line["message"]), seconds(line.get("timestamp"))
        if line["type"] == "user":
            events = self._user(line, blocks, agent, time)
        else:
            events = self._assistant(line, blocks, agent, time)
        self._begun = self._begun or bool(events)
        return events

    def _seen(self, line: Record) -> bool:
        if (uuid := line.get("uuid")) in self._seen_lines:
            return True
        if uuid:
            self._seen_lines.add(uuid)
        return False

    def _assistant(
        self, line: Record, blocks: list[Record], agent: ForeignAgent, time: float | None
    ) -> list[StreamEvent]:
        message, events = line["message"], []
        if line.get("isApiErrorMessage"):
            if agent is MAIN:
                self._api_error, self._mid_turn = text_of(blocks), False
            return [notice(f"Claude Code: {text_of(blocks)}")]
        if message.get("model") == SYNTHETIC:
            return []
        if agent is MAIN:
            if self._command:
                events += self._prompt(*self._command)
            # Nothing marks the end of a turn reliably. Text that no call follows is the best sign.
            self._mid_turn = not blocks or blocks[-1]["type"] != "text" or message.get("stop_reason") == "tool_use"
            self._api_error = None
        blocks = [block for block in blocks if block.get("id") not in self._calls.uses]
        events += self._messages.assistant(message, blocks, agent, time)
        for block in blocks:
            if block["type"] == "tool_use":
                self.confirmed = True
                events += self._link(payload(block.get("input")).get("resume"), block["id"])
                if early := self._early_results.pop(block["id"], None):
                    events += self._results(*early, time)
        return events

    def _results(self, line: Record, agent: ForeignAgent, time: float | None) -> list[StreamEvent]:
        blocks, details = line["message"]["content"], payload(line.get("toolUseResult"))
        call = _answered_call(blocks)
        assert call is not None
        self._mid_turn = self._mid_turn or (agent is MAIN and call in self._calls.open)
        events = self._link(details.get("agentId"), call)
        if run_id := details.get("runId"):
            for agent_id in self._subagents.link_workflow(run_id, call):
                events += self._link(agent_id, call)
        return events + self._messages.results(blocks, details, agent, time)

    def _user(self, line: Record, blocks: list[Record], agent: ForeignAgent, time: float | None) -> list[StreamEvent]:
        if (call := _answered_call(blocks)) is not None:
            if call in self._calls.uses or not self._begun:
                return self._results(line, agent, time)
            self._early_results[call] = line, agent
            return []
        events = self._replies.input_given(agent, time) + self._notifications(text_of(blocks), line)
        text = typed_text(line, blocks)
        if text.startswith(INTERRUPTED_BY_USER):
            events += self._calls.interrupt(agent.parent, time)
        elif text and agent is MAIN:
            if command := slash_command(text):
                self._command = command, line
            else:  # A call that is still open was lost when Claude Code was killed, at a time that is unknown.
                events += [*self._calls.interrupt(), *self._prompt(text, line)]
        return events

    def _prompt(self, text: str, line: Record) -> list[StreamEvent]:
        time, first = seconds(line.get("timestamp")), not self._begun
        self._command, self._begun, self._mid_turn = None, True, True
        start = [run_start("claude", text, line.get("cwd"), time)] if first else []
        return [*start, user_message(text, time)]

    def _progress(self, line: Record, data: Record) -> list[StreamEvent]:
        call = line.get("parentToolUseID") or line.get("toolUseID") or ""
        if data.get("type") == "bash_progress" and not self._seen(line):
            snapshot = data.get("fullOutput") or data.get("output") or ""
            return list(self._calls.show_output(call, snapshot, seconds(line.get("timestamp"))))
        if "message" not in (copied := payload(data.get("message"))):
            return []
        events = self._link(data.get("agentId"), call)
        return events + self._conversation({"timestamp": line.get("timestamp")} | copied, self._calls.agent_of(call))

    def _attachment(self, line: Record, attachment: Record) -> list[StreamEvent]:
        """What the user typed, or a task reported, in the middle of a turn."""
        if attachment.get("type") != "queued_command" or self._seen(line):
            return []
        text = text_of(attachment.get("prompt"))
        if not line.get("isSidechain") and (typed := typed_text(attachment, [{"type": "text", "text": text}])):
            return self._prompt(typed, line)
        return self._notifications(text, line)

    def _notifications(self, text: str, line: Record) -> list[StreamEvent]:
        events: list[StreamEvent] = []
        if NOTIFICATION in text:
            for key, task in notified_tasks(text, seconds(line.get("timestamp"))):
                if key := self._calls.owner(key, task.id):
                    events += [*self._replies.close(key), *self._calls.task_changed(key, task)]
        return events

    def _system(self, line: Record) -> list[StreamEvent]:
        if line.get("subtype") == "api_error":
            status = payload(line.get("error")).get("status")
            return [notice(f"Claude Code retried a request: {f'status {status}' if status else 'no reply'}")]
        if line.get("subtype") == "turn_duration" and not line.get("isSidechain") and not self._seen(line):
            self._mid_turn = False
            return self._replies.close(MAIN.parent)
        return []


def _answered_call(blocks: list[Record]) -> str | None:
    for block in blocks:
        if block["type"] == "tool_result":
            return str(block["tool_use_id"])
    return None
