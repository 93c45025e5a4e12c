"""OpenAI Chat Completions, the older Completions, and the many servers that are compatible with them."""

from toolwatch.protocol.events import payload
from toolwatch.sources.model_apis.content import (
    Json,
    Message,
    Part,
    Prompt,
    as_user_message,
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
    unread_messages,
)
from toolwatch.sources.model_apis.parsed_reply import ParsedCall, ParsedReply
from toolwatch.sources.pricing.usage import BilledUsage, Reported, stated_cost


def read_prompt(body: Json, path: str) -> Prompt:
    system, messages = split_system(unread_messages(body.get("messages"), _message))
    if "messages" not in body:
        messages = as_user_message(body.get("prompt"))
    offered = [_function(item) for item in objects(body.get("tools"))] + objects(body.get("functions"))
    tools = [
        tool(item.get("name") or item.get("type"), item.get("description"), item.get("parameters")) for item in offered
    ]
    forced = "name" in _function(payload(body.get("tool_choice") or body.get("function_call")))
    return Prompt(model_named(body, path), body.get("stream") is True, system, messages, tools, forced)


def model_named(body: Json, path: str) -> str | None:
    """Azure names a deployment in the path, and needs no model in the body."""
    return string(body.get("model")) or path.partition("/deployments/")[2].partition("/")[0] or None


def _message(item: Json) -> Message:
    parts = _content(item.get("content"))
    if item.get("role") in ("tool", "function"):
        id = string(item.get("tool_call_id"))
        return message("tool", result_parts(id, item.get("name"), parts))
    parts = text_parts(_reasoning(item), "reasoning") + parts + text_parts(item.get("refusal"))
    for call in _calls(item):
        function = _function(call)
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


class ChatReply(ParsedReply):
    def __init__(self) -> None:
        super().__init__()
        self._by_index: dict[int, ParsedCall] = {}
        self._tier = ""
        self._is_refusal = False
        self._written_by_choice: dict[int, int] = {}

    def read(self, data: Json) -> None:
        self.id = string(data.get("id")) or self.id
        self.model = string(data.get("model")) or self.model
        self._tier = string(data.get("service_tier")) or self._tier
        for choice in objects(data.get("choices")):
            if usage := payload(choice.get("usage")):  # Moonshot counts each alternative reply apart.
                self.usage = _read_usage(usage)
                self._written_by_choice[count(choice.get("index")) or 0] = self.usage.output_tokens or 0
                self.usage.output_tokens = sum(self._written_by_choice.values())
            if not choice.get("index"):  # Of several alternative replies, the first is shown.
                self._read_choice(choice)
        if usage := payload(data.get("usage") or payload(data.get("x_groq")).get("usage")):
            self.usage = _read_usage(usage)
        elif (timings := payload(data.get("timings"))) and not self.usage.reported:  # llama.cpp
            fresh, cached = count(timings.get("prompt_n")), count(timings.get("cache_n"))
            sent = None if fresh is None else fresh + (cached or 0)
            self.usage = BilledUsage(sent, count(timings.get("predicted_n")), cached)
        self.usage.tier["service_tier"] = self._tier
        if "-search-" in (self.model or ""):  # OpenAI's search models charge for searches that they do not count.
            self.usage.add_extras(search_fees=1)

    def _read_choice(self, choice: Json) -> None:
        is_whole = choice.get("delta") is None and choice.get("message") is not None
        said = payload(choice.get("message" if is_whole else "delta")) or {"content": choice.get("text")}
        self._read_said(said)
        self._is_refusal |= bool(said.get("refusal"))
        if is_whole or choice.get("finish_reason"):
            self.stop(choice.get("finish_reason"))
            if self._is_refusal:
                self.fail("refusal", self.text)
            self.error = string(payload(choice.get("error")).get("message")) or self.error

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


def _read_usage(counts: Json) -> BilledUsage:
    sent, written = count(counts.get("prompt_tokens")), count(counts.get("completion_tokens"))
    details = payload(counts.get("prompt_tokens_details"))
    # DeepSeek, Databricks and Moonshot each have a name of their own for cached tokens.
    other_names = ("prompt_cache_hit_tokens", "cache_read_input_tokens", "cached_tokens")
    cached = [
        number
        for number in map(count, (details.get("cached_tokens"), *map(counts.get, other_names)))
        if number is not None
    ]
    cache_writes = count(details.get("cache_write_tokens") or counts.get("cache_creation_input_tokens"))
    usage = BilledUsage(sent, written, max(cached, default=None), cache_writes, stated_usd=stated_cost(counts))
    usage.reported = Reported("openai", "chat", {"usage": counts})
    usage.add_extras(web_searches=count(counts.get("num_search_queries")))
    if sent is None:
        return usage
    if "citation_tokens" in counts or "num_search_queries" in counts:  # Perplexity counts these apart from the total.
        citations, reasoning = count(counts.get("citation_tokens")), count(counts.get("reasoning_tokens"))
        usage.add_extras(output_citation_tokens=citations, output_reasoning_tokens=reasoning)
        usage.output_tokens = (written or 0) + (citations or 0) + (reasoning or 0)
    elif (gap := (count(counts.get("total_tokens")) or 0) - sent - (written or 0)) > 0:
        if gap == payload(counts.get("completion_tokens_details")).get("reasoning_tokens"):  # xAI counts it apart.
            usage.output_tokens = (written or 0) + gap
        elif gap == (usage.cached_tokens or 0) + (cache_writes or 0):  # Some gateways count the cache apart.
            usage.input_tokens = sent + gap
        else:
            usage.output_tokens, usage.unlisted_output_tokens = written or 0, gap
    return usage
