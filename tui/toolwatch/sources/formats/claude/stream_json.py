"""Claude Code's `--output-format stream-json`, with or without partial messages."""

import json
from collections.abc import Iterable, Iterator
from typing import ClassVar

from toolwatch.protocol.events import StreamEvent, notice, payload
from toolwatch.sources.formats.claude.background import streamed_task
from toolwatch.sources.formats.claude.calls import ClaudeCalls
from toolwatch.sources.formats.claude.messages import ONLY_ON_DISK, SYNTHETIC, ClaudeMessages, blocks_of
from toolwatch.sources.formats.foreign_events import (
    MAIN,
    ForeignAgent,
    run_end,
    run_failure,
    text_end,
    text_of,
    text_piece,
    uncounted_request,
)
from toolwatch.sources.formats.format_reader import FormatReader, Record
from toolwatch.sources.formats.numbers import number, seconds
from toolwatch.sources.formats.totals import ANTHROPIC_TOKENS, FieldNames, Totals, figures

_REQUIRED_FIELD = {
    "system": "subtype",
    "result": "subtype",
    "assistant": "message",
    "user": "message",
    "stream_event": "event",
    "rate_limit_event": "rate_limit_info",
}
_IRRELEVANT = {
    *("active_goal", "auth_status", "conversation_reset", "keep_alive", "prompt_suggestion", "rate_limit_event"),
    *("control_cancel_request", "control_request", "control_response", "tool_progress", "tool_use_summary"),
}
_SESSION_TOTALS: FieldNames = {
    "cost_usd": ("total_cost_usd",),
    "input_tokens": ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"),
    "cached_tokens": ("cacheReadInputTokens",),
    "output_tokens": ("outputTokens",),
}


class ClaudeStreamReader(FormatReader):
    name: ClassVar[str] = "claude"
    title: ClassVar[str] = "Claude Code stream-json"

    def __init__(self) -> None:
        self._calls = ClaudeCalls(tasks_are_announced=True)
        self._messages = ClaudeMessages(self._calls)
        self._replies = self._messages.replies
        self._totals = Totals()
        self._session: object = None
        self._streaming: dict[str | None, object] = {}
        """The id of the message that each agent is sending in pieces, by the call that started the agent."""
        self._last_text = ""
        self._mid_turn = False
        self._failures: dict[object, str] = {}
        """Why each session's last turn failed. A session that goes on with success has not failed."""

    @staticmethod
    def recognises(record: Record) -> bool:
        field = _REQUIRED_FIELD.get(str(record.get("type")))
        if field not in record or not ONLY_ON_DISK.isdisjoint(record):
            return False
        return field != "message" or "content" in payload(record["message"])

    def read(self, record: Record) -> Iterable[StreamEvent] | None:
        match record.get("type"):
            case "assistant" | "user":
                events = self._message(record)
            case "stream_event":
                events = list(self._piece(record["event"], self._agent_of(record)))
            case "system":
                events = list(self._system(record))
            case "result":
                events = list(self._result(record))
            case other:
                return [] if other in _IRRELEVANT else None
        self.confirmed = bool(self._calls.uses)
        return events

    def finish(self) -> Iterable[StreamEvent]:
        yield from self._replies.close_all(also_thinking=False)
        if self._mid_turn and self._totals.sums():  # The totals of the turns before replace the sum of the requests.
            yield uncounted_request()
        yield from map(run_failure, self._failures.values())
        yield from run_end(self._mid_turn, self._totals.sums())

    def _agent_of(self, record: Record) -> ForeignAgent:
        parent = record.get("parent_tool_use_id")
        return self._calls.agent_of(parent, record.get("subagent_type")) if parent else MAIN

    def _message(self, record: Record) -> list[StreamEvent]:
        message, agent, time = record["message"], self._agent_of(record), seconds(record.get("timestamp"))
        blocks = blocks_of(message)
        if record.get("error"):  # The API's refusal, dressed as a reply.
            return [notice(f"Claude Code: {text_of(blocks)}")]
        if record["type"] == "user":
            return self._messages.results(blocks, record.get("tool_use_result"), agent, time)
        if agent is MAIN:
            self._mid_turn = True
            self._last_text = "".join(block.get("text") or "" for block in blocks) or self._last_text
        if self._streaming.get(agent.parent, False) == message.get("id"):  # Its text has come in pieces.
            blocks = [block for block in blocks if "tool" in block["type"]]
        events: list[StreamEvent] = []
        for block in blocks:  # Programs that read `--ui json` expect the text as the agent's, not only the request's.
            if text := block.get("text") or block.get("thinking"):
                events += (text_piece(text, agent, time, "thinking" in block), text_end(agent))
        if message.get("model") != SYNTHETIC:
            events += self._messages.assistant(_without_early_count(message), blocks, agent, time)
        return events

    def _piece(self, piece: Record, agent: ForeignAgent) -> Iterator[StreamEvent]:
        """A message in pieces, which then comes again whole. Text is taken only if its beginning was seen."""
        kind, reply = piece["type"], self._replies.latest(agent) if agent.parent in self._streaming else None
        if kind == "message_start":
            message = piece["message"] | {"stop_reason": None}
            self._streaming[agent.parent] = message.get("id")
            yield text_end(agent)
            yield from self._messages.assistant(_without_early_count(message), [], agent, None)
        elif kind == "content_block_start" and piece["content_block"]["type"].endswith("tool_use"):
            yield self._calls.announce(piece["content_block"], agent)
        elif reply is None:
            return
        elif kind == "content_block_delta" and (text := piece["delta"].get("text") or piece["delta"].get("thinking")):
            reasoning = "thinking" in piece["delta"]
            yield reply.piece(text, None, reasoning)
            yield text_piece(text, agent, None, reasoning)
        elif kind == "message_delta":
            reply.count(piece.get("usage"), payload(piece.get("delta")).get("stop_reason"), reply.time)
        elif kind == "message_stop":
            yield from (text_end(agent), *reply.close())

    def _system(self, record: Record) -> Iterator[StreamEvent]:
        subtype, key = record.get("subtype", ""), record.get("tool_use_id")
        if subtype.startswith("task_") and (key := self._calls.owner(key, record.get("task_id"))):
            call = self._calls.open[key]
            if subtype == "task_progress":
                yield from call.output(record.get("summary") or record.get("description"))
                return
            if (task := streamed_task(record)).over:
                yield from self._replies.close(call.id)
            yield from self._calls.task_changed(key, task)
        elif subtype == "api_retry":
            yield notice(f"Claude Code retried a request: {record.get('error') or 'no reason given'}")
        elif subtype == "init":  # Sent again on each turn of a session, while background calls go on.
            if record.get("session_id") != self._session:
                yield from self._replies.new_session()
                yield from self._calls.abandon()
            self._session, self._mid_turn = record.get("session_id"), True

    def _result(self, record: Record) -> Iterator[StreamEvent]:
        self._count(record)
        yield from self._replies.close(MAIN.parent)
        subtype, text = record.get("subtype") or "success", record.get("result") or ""
        if subtype != "success" or record.get("is_error") in (True, "true"):
            reasons = [subtype if subtype != "success" else "", text, *map(str, record.get("errors") or ())]
            error = self._failures[record.get("session_id")] = ": ".join(filter(None, reasons))
            yield notice(f"Claude Code: {error}")
        else:
            self._failures.pop(record.get("session_id"), None)
            if record.get("structured_output") is not None:
                text = json.dumps(record["structured_output"], ensure_ascii=False)
            if not self._last_text.strip().endswith(text.strip()):
                yield from (text_end(MAIN), text_piece(text, MAIN), text_end(MAIN))
        self._last_text, self._mid_turn = "", False

    def _count(self, result: Record) -> None:
        """Cost and `modelUsage` are the session's so far. `usage` is one turn's, and leaves sub-agents out."""
        models = payload(result.get("modelUsage")).values()
        self._totals.restate(str(result.get("session_id")), figures(_SESSION_TOTALS, result, *models))
        if not models:
            self._totals.add(figures(ANTHROPIC_TOKENS, result.get("usage")))
        if (ms := number(result.get("duration_ms"))) is not None:
            self._totals.add({"duration_s": ms / 1000})


def _without_early_count(message: Record) -> Record:
    """A message that is printed before the model has stopped has only the output count of its first moment."""
    if message.get("stop_reason", "unsaid") is not None:
        return message
    return message | {"usage": payload(message.get("usage")) | {"output_tokens": None}}
