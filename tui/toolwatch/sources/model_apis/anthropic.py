"""Anthropic Messages, also as Vertex AI and Bedrock serve it."""

import re
from urllib.parse import unquote

from toolwatch.core.events import payload
from toolwatch.sources.model_apis.content import (
    Json,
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
)
from toolwatch.sources.model_apis.reply import AskedCall, Reply

_MODEL_IN_PATH = re.compile(r"/models?/(.+?)(?::\w*[rR]awPredict|/invoke)$")


def read_prompt(body: Json, path: str) -> Prompt:
    names: dict[str, str] = {}
    messages = [
        message(item.get("role"), _content(item.get("content"), names)) for item in objects(body.get("messages"))
    ]
    tools = [
        tool(item.get("name") or item.get("type"), item.get("description"), item.get("input_schema"))
        for item in objects(body.get("tools"))
    ]
    in_path = _MODEL_IN_PATH.search(unquote(path))
    model = string(body.get("model")) or (in_path[1] if in_path else None)
    system, forced = text_of(_content(body.get("system"), names)), "name" in payload(body.get("tool_choice"))
    return Prompt(model, body.get("stream") is True, system, messages, tools, forced)


def _content(content: object, names: dict[str, str]) -> list[Part]:
    """`names` has the tool of each call so far, by id, since a result gives only the id."""
    parts = text_parts(content)
    for block in objects(content):
        match block.get("type"):
            case "text":
                parts += text_parts(block.get("text"))
            case "thinking" | "redacted_thinking":
                parts += text_parts(block.get("thinking"), "reasoning")
            case "tool_use":
                names[string(block.get("id"))] = string(block.get("name"))
                parts.append(call_part(block.get("id"), block.get("name"), block.get("input")))
            case "tool_result":
                id, failed = string(block.get("tool_use_id")), block.get("is_error") is True
                parts += result_parts(id, names.get(id), _content(block.get("content"), names), failed)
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


class AnthropicReply(Reply):
    def __init__(self) -> None:
        super().__init__()
        self._by_index: dict[int | None, AskedCall] = {}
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
                self.finished = bool(payload(data.get("delta")).get("stop_reason"))
            case "message_stop":
                self.finished = self.over = True
            case "message" | None if "content" in data:
                self._read_message(data)
                self.finished = True

    def _read_message(self, reply: Json) -> None:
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
        counts = self._counts = self._counts | known(**latest)
        usage = self.usage
        usage.cached_tokens = count(counts.get("cache_read_input_tokens"))
        usage.cache_write_tokens = count(counts.get("cache_creation_input_tokens"))
        usage.cache_write_1h_tokens = count(payload(counts.get("cache_creation")).get("ephemeral_1h_input_tokens"))
        if (uncached := count(counts.get("input_tokens"))) is not None:
            usage.input_tokens = uncached + (usage.cached_tokens or 0) + (usage.cache_write_tokens or 0)
        usage.output_tokens = count(counts.get("output_tokens"))
        usage.web_searches = count(payload(counts.get("server_tool_use")).get("web_search_requests"))
        if speed := string(counts.get("speed")):
            usage.tier = {"speed": speed}
