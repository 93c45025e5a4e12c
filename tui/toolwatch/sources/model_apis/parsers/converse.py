"""Amazon Bedrock's Converse and ConverseStream."""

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
from toolwatch.sources.pricing.usage import BilledUsage
from toolwatch.values.json_data import as_text


def read_prompt(body: Json, path: str) -> Prompt:
    messages = unread_messages(body.get("messages"), _message)
    config = payload(body.get("toolConfig"))
    tools = [
        tool(spec.get("name"), spec.get("description"), payload(spec.get("inputSchema")).get("json"))
        for item in objects(config.get("tools"))
        if (spec := payload(item.get("toolSpec") or item.get("systemTool")))
    ]
    model = unquote(path.partition("/model/")[2].rpartition("/")[0])
    system, forced = text_of(_content(body.get("system"))), "tool" in payload(config.get("toolChoice"))
    return Prompt(model or None, path.endswith("-stream"), system, messages, tools, forced)


def _message(item: Json) -> Message:
    return message(item.get("role"), _content(item.get("content")))


def _content(content: object) -> list[Part]:
    parts: list[Part] = []
    for block in objects(content):
        match block:
            case {"text": text}:
                parts += text_parts(text)
            case {"json": value}:
                parts += text_parts(as_text(value))
            case {"citationsContent": {"content": cited}}:
                parts += _content(cited)
            case {"reasoningContent": dict(reasoning)}:
                parts += text_parts(payload(reasoning.get("reasoningText")).get("text"), "reasoning")
            case {"toolUse": dict(call)} if call.get("type") != "server_tool_use":
                parts.append(call_part(call.get("toolUseId"), call.get("name"), call.get("input")))
            case {"toolResult": dict(result)}:
                id, failed = string(result.get("toolUseId")), result.get("status") == "error"
                parts += result_parts(id, None, _content(result.get("content")), failed)
            case {"image": dict(file)} | {"document": dict(file)} | {"video": dict(file)} | {"audio": dict(file)}:
                parts.append(file_part(payload(file.get("source")).get("bytes"), default=next(iter(block))))
            case _ if "cachePoint" not in block:
                parts.append(unknown_part(block))
    return parts


class ConverseReply(ParsedReply):
    def __init__(self) -> None:
        super().__init__()
        self._by_index: dict[int | None, ParsedCall] = {}
        self._hosted_tools = 0

    def read(self, data: Json) -> None:
        match data:
            case {"contentBlockDelta": {"delta": dict(delta)} as event}:
                self.say("text", delta.get("text"))
                self.say("reasoning", payload(delta.get("reasoningContent")).get("text"))
                if call := self._by_index.get(count(event.get("contentBlockIndex"))):
                    call.fragments.append(string(payload(delta.get("toolUse")).get("input")))
            case {"contentBlockStart": {"start": {"toolUse": dict(use)}} as event}:
                if use.get("type") == "server_tool_use":
                    self._hosted_tools += 1
                else:
                    index = count(event.get("contentBlockIndex"))
                    self._by_index[index] = self.begin_call(use.get("toolUseId"), use.get("name"), {})
            case {"messageStop": dict(event)}:
                self.stop(event.get("stopReason"))
            case {"metadata": dict(event)}:
                self._read_bill(event)
                self.over = self.finished
            case {"stopReason": reason}:
                self._read_output(data)
                self._read_bill(data)
                self.stop(reason)

    def _read_bill(self, data: Json) -> None:
        self.usage = _read_usage(payload(data.get("usage")))
        self.usage.add_extras(hosted_tools=self._hosted_tools or None)
        self.usage.tier = {
            "service_tier": string(payload(data.get("serviceTier")).get("type")),
            "latency": string(payload(data.get("performanceConfig")).get("latency")),
        }

    def _read_output(self, data: Json) -> None:
        for block in objects(payload(payload(data.get("output")).get("message")).get("content")):
            if payload(block.get("toolUse")).get("type") == "server_tool_use":
                self._hosted_tools += 1
                continue
            for part in _content([block]):
                if part["type"] == "tool_call":
                    self.begin_call(part.get("id"), part["name"], part["arguments"])
                else:
                    self.say("reasoning" if part["type"] == "reasoning" else "text", part.get("text"))


def _read_usage(counts: Json) -> BilledUsage:
    read, written = count(counts.get("cacheReadInputTokens")), count(counts.get("cacheWriteInputTokens"))
    usage = BilledUsage(None, count(counts.get("outputTokens")), read, written)
    if (uncached := count(counts.get("inputTokens"))) is not None:
        usage.input_tokens = uncached + (read or 0) + (written or 0)
    for detail in objects(counts.get("cacheDetails")):
        if detail.get("ttl") == "1h":
            usage.add_extras(cache_write_1h_tokens=count(detail.get("inputTokens")))
    return usage
