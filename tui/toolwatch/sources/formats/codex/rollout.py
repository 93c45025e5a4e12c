"""The rollout that Codex keeps of a session, `sessions/YYYY/MM/DD/rollout-*.jsonl`."""

import re
from collections.abc import Iterable
from typing import ClassVar

from toolwatch.protocol.events import StreamEvent, notice, payload
from toolwatch.sources.formats.codex.inherited import InheritedLines
from toolwatch.sources.formats.codex.rollout_calls import RolloutCalls
from toolwatch.sources.formats.codex.rollout_requests import RolloutRequests
from toolwatch.sources.formats.foreign_events import (
    MAIN,
    run_end,
    run_failure,
    run_start,
    text_end,
    text_piece,
    user_message,
)
from toolwatch.sources.formats.format_reader import FormatReader, Record
from toolwatch.sources.formats.numbers import seconds

_TYPES = ("session_meta", "turn_context", "response_item", "event_msg")
_CALL_ENDS = ("exec_command_end", "patch_apply_end", "mcp_tool_call_end")
_ADDED_BY_CODEX = re.compile(r"\s*(</?[a-z_ ]+[ >]|# AGENTS\.md instructions)")


class CodexRolloutReader(FormatReader):
    name: ClassVar[str] = "codex"
    title: ClassVar[str] = "a Codex rollout"

    def __init__(self) -> None:
        self._calls, self._requests = RolloutCalls(), RolloutRequests()
        self._inherited = InheritedLines()
        self._session_id: object = None
        self._bare_items = False
        """Until September 2025, items had no envelope and no time."""
        self._awaiting_copy: list[tuple[str, str, str]] = []
        """Texts of this turn that have come once: where, whose, and the text."""
        self._cwd: object = None
        self._begun = self._mid_turn = False
        self._error: str | None = None

    @staticmethod
    def recognises(record: Record) -> bool:
        return _marks_bare_items(record) or (record.get("type") in _TYPES and isinstance(record.get("payload"), dict))

    def read(self, record: Record) -> Iterable[StreamEvent] | None:
        if _marks_bare_items(record):
            self._bare_items = True
            return ()
        if self._bare_items and "payload" not in record:
            record = {"type": "response_item", "timestamp": record.get("timestamp"), "payload": record}
        if not isinstance(item := record.get("payload"), dict):
            return None
        time, events = seconds(record.get("timestamp")), []
        if self._inherited.includes(record, time):
            self._requests.inherit(item)
            return ()
        match record["type"]:
            case "response_item":
                events = self._response_item(item, time)
            case "event_msg":
                events = self._event(item, time)
            case "turn_context":
                self._requests.model = item.get("model")
            case "token_usage_record":
                self._requests.recorded(item, time)
            case "session_meta":
                events = self._session(item)
        self._begun = self._begun or bool(events)
        return self._requests.pass_on(events)

    def caught_up(self) -> Iterable[StreamEvent]:
        return self._requests.release()

    def finish(self) -> Iterable[StreamEvent]:
        yield from self._requests.release()
        yield from self._calls.interrupt(None)
        if self._mid_turn:
            yield from self._requests.cut_off()
        if self._error:
            yield run_failure(self._error)
        yield from run_end(self._mid_turn and not self._error)

    def _session(self, session: Record) -> list[StreamEvent]:
        self._cwd = self._cwd or session.get("cwd")
        if session.get("id") != self._session_id:  # A session that is resumed goes on counting.
            self._session_id = session.get("id")
            self._requests.new_session(session.get("model_provider"))
        return list(self._calls.interrupt(None))

    def _response_item(self, item: Record, time: float | None) -> list[StreamEvent]:
        """What was sent to the model, or came from it."""
        kind = item["type"]
        if kind == "message":
            texts = _texts(item.get("content"))
            if item.get("role") == "user":
                typed = "\n".join(text for text in texts if not _ADDED_BY_CODEX.match(text))
                return self._prompt("item", typed, time)
            return self._reply("item", "\n".join(texts), item, time) if item.get("role") == "assistant" else []
        if kind == "reasoning":
            return self._reasoning("\n\n".join(_texts(item.get("summary"))), time)
        if kind.endswith("_call"):
            self.confirmed, self._mid_turn, self._error = True, True, None
            events = self._calls.start(item, time)
            self._requests.replied(events[:1], time)
            return events
        if kind.endswith("_output"):
            self._requests.input_given(time)
            if self._calls.written_with_its_start(item["call_id"], time):
                self._requests.forget_start_time(item["call_id"])
                self._requests.forget_reply()
                time = None
            return list(self._calls.output(item, time))
        return []

    def _event(self, event: Record, time: float | None) -> list[StreamEvent]:
        """What Codex told its own screen."""
        match kind := event["type"]:
            case "token_count":
                self._requests.counted(payload(event.get("info")), time)
            case "user_message":
                return self._prompt("event", event["message"], time)
            case "agent_message":
                return self._reply("event", event["message"], event, time)
            case "item_completed":
                return self._completed_item(event["item"], time)
            case "task_started" | "turn_started":
                self._mid_turn, self._error, self._awaiting_copy = True, None, []
                self._requests.forget_reply()
                self._requests.input_given(time)
                return list(self._calls.interrupt(None))
            case "task_complete" | "turn_complete" | "turn_aborted":
                self._mid_turn = kind == "turn_aborted"
                self._error = payload(event.get("error")).get("message") or self._error
                uncounted = self._requests.cut_off() if kind == "turn_aborted" else []
                self._requests.forget_reply()
                return [*self._calls.interrupt(time), *uncounted]
            case "error" | "stream_error":
                self._error = event["message"] if kind == "error" else self._error
                return [notice(f"Codex: {event['message']}")]
        return list(self._calls.ended(event.get("call_id", ""), event, time)) if kind in _CALL_ENDS else []

    def _completed_item(self, item: Record, time: float | None) -> list[StreamEvent]:
        if item["type"] == "UserMessage":
            return self._prompt("event", "\n".join(_texts(item.get("content"))), time)
        if item["type"] == "AgentMessage":
            return self._reply("event", "\n".join(_texts(item.get("content"))), item, time)
        return list(self._calls.ended(item.get("id", ""), item, time))

    def _prompt(self, where: str, text: str, time: float | None) -> list[StreamEvent]:
        if not self._is_new(where, "user", text):
            return []
        self._mid_turn, self._error = True, None
        self._requests.forget_reply()
        self._requests.input_given(time)
        start = [] if self._begun else [run_start("codex", text, self._cwd, time)]
        return [*start, user_message(text.strip(), time)]

    def _reply(self, where: str, text: str, item: Record, time: float | None) -> list[StreamEvent]:
        if not self._is_new(where, "assistant", text):
            return []
        self._mid_turn, self._error = item.get("phase") == "commentary", None
        events = [text_piece(text, MAIN, time), text_end(MAIN)]
        self._requests.replied(events, time)
        return events

    def _reasoning(self, text: str, time: float | None) -> list[StreamEvent]:
        if not self._is_new("item", "reasoning", text):
            return []
        events = [text_piece(text, MAIN, time, reasoning=True), text_end(MAIN)]
        self._requests.replied(events, time)
        return events

    def _is_new(self, where: str, whose: str, text: str) -> bool:
        """Most texts come twice, as an item and as an event, in either order."""
        text = text.strip()
        if not text:
            return False
        if (first := ("item" if where == "event" else "event", whose, text)) in self._awaiting_copy:
            self._awaiting_copy.remove(first)
            return False
        self._awaiting_copy = [*self._awaiting_copy[-20:], (where, whose, text)]
        return True


def _marks_bare_items(record: Record) -> bool:
    is_header = "type" not in record and record.keys() >= {"id", "timestamp", "instructions"}
    return is_header or record.get("record_type") == "state"


def _texts(blocks: object) -> list[str]:
    if isinstance(blocks, str):
        return [blocks]
    return [block["text"] for block in blocks if block.get("text")] if isinstance(blocks, list) else []
