"""Claude Code's `--output-format stream-json`, with or without partial messages."""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import ClassVar

from toolwatch.core.events import StreamEvent, StreamEventType, notice, payload
from toolwatch.core.values import as_number
from toolwatch.sources.formats.claude_calls import ClaudeCalls
from toolwatch.sources.formats.reader import Reader, Record
from toolwatch.sources.formats.transcript import MAIN, TOKENS, Totals, event, figures, text_of

_MARKS = {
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
_TURN_TOKENS = TOKENS | dict.fromkeys(("cache_read_input_tokens", "cache_creation_input_tokens"), "input_tokens")
_RUNNING_TOTALS = {
    "total_cost_usd": "cost_usd",
    "outputTokens": "output_tokens",
    **dict.fromkeys(("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"), "input_tokens"),
}


class ClaudeReader(Reader):
    name: ClassVar[str] = "claude"
    title: ClassVar[str] = "Claude Code stream-json"

    def __init__(self) -> None:
        self._calls = ClaudeCalls()
        self._totals = Totals()
        self._session: object = None
        self._streaming: dict[str | None, object] = {}
        """The id of the message that each agent, known by its call, is sending in pieces."""
        self._said = ""
        self._mid_turn = False

    @staticmethod
    def recognises(record: Record) -> bool:
        mark = _MARKS.get(str(record.get("type")))
        return mark in record and (mark != "message" or "content" in payload(record[mark]))

    def read(self, record: Record) -> Iterable[StreamEvent] | None:
        match record.get("type"):
            case "assistant" | "user":
                return list(self._message(record))
            case "stream_event":
                return list(self._piece(record, record["event"]))
            case "system":
                return list(self._system(record))
            case "result":
                return list(self._result(record))
        return [] if record.get("type") in _IRRELEVANT else None

    def finish(self) -> Iterable[StreamEvent]:
        return self._totals.run_end(self._mid_turn)

    def _message(self, record: Record) -> Iterator[StreamEvent]:
        message, parent, time = record["message"], record.get("parent_tool_use_id"), _time(record)
        content = message["content"]
        if record.get("error"):  # The API's refusal, dressed as a reply.
            yield notice(f"Claude Code: {text_of(content)}")
            return
        replying = record["type"] == "assistant"
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        streamed = parent in self._streaming and self._streaming[parent] == message.get("id")
        for block in blocks:
            if block["type"].endswith("tool_use"):
                yield from self._calls.start(block, record, time)
            elif block["type"].endswith("tool_result"):
                yield from self._calls.end(block, record, time)
            elif replying and not streamed:
                yield from self._text(block, record, time)
        if replying:
            yield self._reply_end(record)
            if not parent:
                self._mid_turn = True
                self._said = "".join(block.get("text") or "" for block in blocks) or self._said

    def _piece(self, record: Record, piece: Record) -> Iterator[StreamEvent]:
        """A message in pieces, which then comes again whole. Text is taken only if its beginning was seen."""
        parent = record.get("parent_tool_use_id")
        if piece["type"] == "message_start":
            self._streaming[parent] = piece["message"].get("id")
            yield self._reply_end(record)
        elif piece["type"] == "content_block_delta" and parent in self._streaming:
            yield from self._text(piece["delta"], record)
        elif piece["type"] == "content_block_start" and piece["content_block"]["type"].endswith("tool_use"):
            yield self._calls.announce(piece["content_block"], record)

    def _text(self, block: Record, record: Record, time: float | None = None) -> Iterator[StreamEvent]:
        if text := block.get("text") or block.get("thinking"):
            parent, agent = record.get("parent_tool_use_id"), self._calls.agent_of(record)
            said = event(StreamEventType.DELTA_TEXT, time, content=text, agent_id=agent)
            said.is_reasoning = "thinking" in block
            said.metadata = {"parent_id": self._calls.our_id(parent)} if parent else None
            yield said

    def _reply_end(self, record: Record) -> StreamEvent:
        return event(StreamEventType.STREAM_END, agent_id=self._calls.agent_of(record))

    def _system(self, record: Record) -> Iterator[StreamEvent]:
        subtype = record.get("subtype", "")
        if subtype.startswith("task_"):
            yield from self._calls.task_changed(record)
        elif subtype == "api_retry":
            yield notice(f"Claude Code retried a request: {record.get('error') or 'no reason given'}")
        elif subtype == "init":  # Sent again on each turn of a session, while background calls go on.
            if record.get("session_id") != self._session:
                yield from self._calls.abandon()
            self._session, self._mid_turn = record.get("session_id"), True

    def _result(self, record: Record) -> Iterator[StreamEvent]:
        self._count(record)
        subtype, text = record.get("subtype") or "success", record.get("result") or ""
        if subtype != "success" or record.get("is_error"):
            reasons = [subtype if subtype != "success" else "", text, *map(str, record.get("errors") or ())]
            yield event(StreamEventType.ERROR, error=": ".join(filter(None, reasons)))
        else:
            if record.get("structured_output") is not None:
                text = json.dumps(record["structured_output"], ensure_ascii=False)
            if not self._said.strip().endswith(text.strip()):
                yield self._reply_end(record)
                yield event(StreamEventType.DELTA_TEXT, content=text, agent_id=MAIN)
                yield self._reply_end(record)
        self._said, self._mid_turn = "", False

    def _count(self, result: Record) -> None:
        """Cost and `modelUsage` are the session's so far. `usage` is one turn's, and leaves sub-agents out."""
        models = payload(result.get("modelUsage")).values()
        self._totals.restate(str(result.get("session_id")), figures(_RUNNING_TOTALS, result, *models))
        if not models:
            self._totals.add(figures(_TURN_TOKENS, result.get("usage")))
        if (ms := as_number(result.get("duration_ms"))) is not None:
            self._totals.add({"duration_s": ms / 1000})


def _time(record: Record) -> float | None:
    try:
        return datetime.fromisoformat(record.get("timestamp") or "").timestamp()
    except (ValueError, TypeError):
        return None
