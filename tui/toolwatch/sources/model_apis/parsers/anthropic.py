"""Anthropic Messages, also as Vertex AI and Bedrock serve it."""

import re
from urllib.parse import unquote

from toolwatch.protocol.events import payload
from toolwatch.sources.model_apis.content import (
    Json,
    Message,
    Part,
    Prompt,
    call_part,
    count,
    file_part,
    known,
    message,
    objects,
    result_parts,
    string,
    text_of,
    text_parts,
    tool,
    unknown_part,
    unread_messages,
)
from toolwatch.sources.model_apis.parsed_reply import ParsedCall, ParsedReply
from toolwatch.sources.pricing.usage import BilledUsage, stated_cost

_MODEL_IN_PATH = re.compile(r"/models?/(.+?)(?::\w*[rR]awPredict|/invoke(?:-with-response-stream)?)$")


def read_prompt(body: Json, path: str) -> Prompt:
    messages = unread_messages(body.get("messages"), _message)
    tools = [
        tool(item.get("name") or item.get("type"), item.get("description"), item.get("input_schema"))
        for item in objects(body.get("tools"))
    ]
    in_path = _MODEL_IN_PATH.search(unquote(path))
    model = string(body.get("model")) or (in_path[1] if in_path else None)
    system, forced = text_of(_content(body.get("system"))), "name" in payload(body.get("tool_choice"))
    stream = body.get("stream") is True or path.endswith("/invoke-with-response-stream")
    return Prompt(model, stream, system, messages, tools, forced)


def _message(item: Json) -> Message:
    return message(item.get("role"), _content(item.get("content")))


def _content(content: object) -> list[Part]:
    parts = text_parts(content)
    for block in objects(content):
        match block.get("type"):
            case "text":
                parts += text_parts(block.get("text"))
            case "thinking" | "redacted_thinking":
                parts += text_parts(block.get("thinking"), "reasoning")
            case "tool_use":
                parts.append(call_part(block.get("id"), block.get("name"), block.get("input")))
            case "tool_result":
                id, failed = string(block.get("tool_use_id")), block.get("is_error") is True
                parts += result_parts(id, None, _content(block.get("content")), failed)
            case "image" | "document" as kind:
                parts.append(_file(payload(block.get("source")), kind))
            case _:
                parts.append(unknown_part(block))
    return parts


def _file(source: Json, kind: str) -> Part:
    part = file_part(source.get("data") or source.get("url"), source.get("media_type"), default=kind)
    if source.get("type") == "text":  # The one source that is not base64.
        part["size"] = len(string(source.get("data")).encode(errors="replace"))
    return part


class AnthropicReply(ParsedReply):
    def __init__(self) -> None:
        super().__init__()
        self._by_index: dict[int | None, ParsedCall] = {}
        self._counts: Json = {}

    def read(self, data: Json) -> None:
        match data.get("type"):
            case "content_block_delta":
                delta = payload(data.get("delta"))
                self.say("text", delta.get("text"))
                self.say("reasoning", delta.get("thinking"))
                if call := self._by_index.get(count(data.get("index"))):
                    call.fragments.append(string(delta.get("partial_json")))
            case "content_block_start":
                self._read_block(payload(data.get("content_block")), count(data.get("index")))
            case "message_start":
                self._read_message(payload(data.get("message")))
            case "message_delta":
                self._read_usage(payload(data.get("usage")))
                self._read_stop(payload(data.get("delta")))
            case "message_stop":
                self.finished = self.over = True
            case "message" | None if "content" in data:
                self._read_message(data)
                self._read_stop(data)
                self.finished = True

    def _read_stop(self, data: Json) -> None:
        if reason := data.get("stop_reason"):
            details = payload(data.get("stop_details"))
            self.stop(reason, details.get("explanation") or details.get("category"))
            self.usage.declined = reason == "refusal" and self.usage.output_tokens == 0

    def _read_message(self, reply: Json) -> None:
        self.id = string(reply.get("id")) or None
        self.model = string(reply.get("model")) or None
        self._read_usage(payload(reply.get("usage")))
        for index, block in enumerate(objects(reply.get("content"))):
            self._read_block(block, index)

    def _read_block(self, block: Json, index: int | None) -> None:
        match block.get("type"):
            case "text":
                self.say("text", block.get("text"))
            case "thinking":
                self.say("reasoning", block.get("thinking"))
            case "tool_use":
                self._by_index[index] = self.begin_call(block.get("id"), block.get("name"), block.get("input"))
            case "server_tool_use" | "mcp_tool_use":  # The provider runs these itself, within the request.
                self.say("writing_call", block.get("name"))

    def _read_usage(self, latest: Json) -> None:
        """A stream's counts are running totals, and its last event may leave some of them out."""
        self._counts |= known(**latest)
        self.usage = read_usage(self._counts)


def read_usage(counts: Json) -> BilledUsage:
    """A message's `usage`. Its own counts leave out compactions and advisors, which only `iterations` lists."""
    usage = _read_tokens(counts)
    usage.tier = {name: string(counts.get(name)) for name in ("service_tier", "speed", "inference_geo")}
    usage.stated_usd = stated_cost(counts)
    iterations = objects(counts.get("iterations"))
    if all(item.get("type") == "message" for item in iterations):
        billed = usage
    else:
        stages = [(string(item.get("model")) or None, _read_tokens(item)) for item in iterations]
        if not any(item.get("type") in ("message", "fallback_message") for item in iterations):
            stages.append((None, _read_tokens(counts)))
        usage.stages, billed = stages, stages[-1][1]
        for _, stage in stages:
            stage.tier = usage.tier
            stage.declined = stage.output_tokens == 0 and iterations[-1].get("type") == "fallback_message"
        for name in ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens"):
            setattr(usage, name, sum(getattr(stage, name) or 0 for _, stage in stages))
    tools = payload(counts.get("server_tool_use"))
    billed.add_extras(
        web_searches=count(tools.get("web_search_requests")),
        code_executions=count(tools.get("code_execution_requests")),
    )
    return usage


def _read_tokens(counts: Json) -> BilledUsage:
    read, written = count(counts.get("cache_read_input_tokens")), count(counts.get("cache_creation_input_tokens"))
    usage = BilledUsage(None, count(counts.get("output_tokens")), read, written)
    if (uncached := count(counts.get("input_tokens"))) is not None:
        usage.input_tokens = uncached + (read or 0) + (written or 0)
    usage.add_extras(
        cache_write_1h_tokens=count(payload(counts.get("cache_creation")).get("ephemeral_1h_input_tokens"))
    )
    return usage
