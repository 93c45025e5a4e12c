"""OpenAI Chat Completions, and the many servers that are compatible with it."""

from toolwatch.core.events import payload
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
    split_system,
    string,
    text_of,
    text_parts,
    tool,
    unknown_part,
)
from toolwatch.sources.model_apis.reply import AskedCall, Reply

_FAILED = {"error": "the model stopped with an error", "content_filter": "stopped by the provider's content filter"}


def read_prompt(body: Json, path: str) -> Prompt:
    names: dict[str, str] = {}
    system, messages = split_system([_message(item, names) for item in objects(body.get("messages"))])
    offered = [_function(item) for item in objects(body.get("tools"))] + objects(body.get("functions"))
    tools = [
        tool(item.get("name") or item.get("type"), item.get("description"), item.get("parameters")) for item in offered
    ]
    # Azure names a deployment in the path, and needs no model in the body.
    model = string(body.get("model")) or path.partition("/deployments/")[2].partition("/")[0]
    forced = "name" in _function(payload(body.get("tool_choice") or body.get("function_call")))
    return Prompt(model or None, body.get("stream") is True, system, messages, tools, forced)


def _message(item: Json, names: dict[str, str]) -> Message:
    """`names` has the tool of each call so far, by id, since a result gives only the id."""
    parts = _content(item.get("content"))
    if item.get("role") in ("tool", "function"):
        id = string(item.get("tool_call_id"))
        return message("tool", result_parts(id, item.get("name") or (id and names.get(id)), parts))
    parts = text_parts(_reasoning(item), "reasoning") + parts + text_parts(item.get("refusal"))
    for call in _calls(item):
        function = _function(call)
        names[string(call.get("id"))] = string(function.get("name"))
        parts.append(
            call_part(call.get("id"), function.get("name"), function.get("arguments") or function.get("input"))
        )
    return message(item.get("role"), parts)


def _content(content: object) -> list[Part]:
    parts = text_parts(content)
    for block in objects(content):
        kind = string(block.get("type"))
        inner = block.get(kind)
        match kind:
            case "text" | "refusal":
                parts += text_parts(inner)
            case "thinking":  # Mistral
                parts += text_parts(text_of(_content(inner)), "reasoning")
            case "image_url" | "video_url" | "audio_url" | "document_url":
                parts.append(file_part(payload(inner).get("url", inner), default=kind.removesuffix("_url")))
            case "input_audio":
                parts.append(file_part(payload(inner).get("data"), f"audio/{payload(inner).get('format', '*')}"))
            case "file":
                parts.append(file_part(payload(inner).get("file_data")))
            case _:
                parts.append(unknown_part(block))
    return parts


def _reasoning(said: Json) -> object:
    return said.get("reasoning_content") or said.get("reasoning")


def _calls(said: Json) -> list[Json]:
    if older_form := said.get("function_call"):
        return objects(said.get("tool_calls")) or [{"function": older_form}]
    return objects(said.get("tool_calls"))


def _function(item: Json) -> Json:
    return payload(item.get("function") or item.get("custom")) or item


class ChatReply(Reply):
    def __init__(self) -> None:
        super().__init__()
        self._by_index: dict[int, AskedCall] = {}

    def read(self, data: Json) -> None:
        self.model = string(data.get("model")) or self.model
        if tier := string(data.get("service_tier")):
            self.usage.tier = {"service_tier": tier}
        if usage := payload(data.get("usage") or payload(data.get("x_groq")).get("usage")):
            self._read_usage(usage)
        for choice in objects(data.get("choices")):
            if choice.get("index"):  # Of several alternative replies, the first is shown.
                continue
            if choice.get("delta") is None and choice.get("message") is not None:
                self._read_said(payload(choice["message"]))
                self.finished = True
            else:
                self._read_said(payload(choice.get("delta")))
            if reason := string(choice.get("finish_reason")):
                self.finished = True
                self.error = string(payload(choice.get("error")).get("message")) or _FAILED.get(reason)

    def _read_said(self, said: Json) -> None:
        self.say("reasoning", _reasoning(said))
        for part in _content(said.get("content")):
            self.say("reasoning" if part["type"] == "reasoning" else "text", part.get("text"))
        self.say("text", said.get("refusal"))
        for place, piece in enumerate(_calls(said)):
            function, id, index = _function(piece), string(piece.get("id")), count(piece.get("index"))
            index = place if index is None else index
            call = self._by_index.get(index)
            # Some servers number every call 0. The next then begins with a name and another id, or with no id at all.
            if call is None or (function.get("name") and (id != call.id if id else call.has_arguments)):
                call = self._by_index[index] = self.begin_call(id, function.get("name"))
            call.name = call.name or string(function.get("name"))
            arguments = function.get("arguments") or function.get("input")
            if isinstance(arguments, str):
                call.fragments.append(arguments)
            elif arguments:
                call.arguments = arguments

    def _read_usage(self, usage: Json) -> None:
        sent, written = count(usage.get("prompt_tokens")), count(usage.get("completion_tokens"))
        reasoning = count(payload(usage.get("completion_tokens_details")).get("reasoning_tokens"))
        if sent and written is not None and reasoning and usage.get("total_tokens") == sent + written + reasoning:
            written += reasoning  # xAI counts reasoning apart.
        details = payload(usage.get("prompt_tokens_details"))
        self.usage.input_tokens, self.usage.output_tokens = sent, written
        self.usage.cached_tokens = count(details.get("cached_tokens", usage.get("prompt_cache_hit_tokens")))
        self.usage.cache_write_tokens = count(details.get("cache_write_tokens"))
