"""OpenAI Responses."""

from collections import Counter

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
    result_part,
    result_parts,
    split_system,
    string,
    text_of,
    text_parts,
    tool,
    unknown_part,
    unread_messages,
)
from toolwatch.sources.model_apis.parsed_reply import ParsedCall, ParsedReply, error_message
from toolwatch.sources.pricing.usage import BilledUsage, stated_cost

# The hosted tools that have a fee, and its name.
_FEES = {
    "web_search_call": "web_searches",
    "file_search_call": "storage_searches",
    "code_interpreter_call": "code_executions",
    "image_generation_call": "generated_images",
}


def read_prompt(body: Json, path: str) -> Prompt:
    given = body.get("input")
    items = [{"role": "user", "content": given}] if isinstance(given, str) else given
    system, messages = split_system(unread_messages(items, _message), string(body.get("instructions")))
    tools = [
        tool(item.get("name") or item.get("type"), item.get("description"), item.get("parameters"))
        for item in objects(body.get("tools"))
    ]
    continues = string(body.get("previous_response_id")) or _conversation(body)
    model, forced = string(body.get("model")), "name" in payload(body.get("tool_choice"))
    return Prompt(model or None, body.get("stream") is True, system, messages, tools, forced, continues or None)


def _conversation(data: Json) -> str:
    conversation = data.get("conversation")
    return string(payload(conversation).get("id", conversation))


def _is_call(item: Json) -> bool:
    """Whether the item is a call for the program to run. A hosted tool's has no `call_id`."""
    return string(item.get("type")).endswith("_call") and "call_id" in item


def _call_name(item: Json) -> str:
    return string(item.get("name")) or string(item.get("type")).removesuffix("_call")


def _arguments(item: Json) -> object:
    return item.get("arguments") or item.get("input") or item.get("action") or item.get("operation")


def _message(item: Json) -> Message:
    kind = string(item.get("type")) or "message"
    if kind == "message":
        return message(item.get("role"), _content(item.get("content")))
    if kind == "reasoning":
        return message("assistant", text_parts(_reasoning(item), "reasoning"))
    if _is_call(item):
        return message("assistant", [call_part(item["call_id"], _call_name(item), _arguments(item))])
    if kind.endswith("_call_output"):
        id, output = string(item.get("call_id")), item.get("output")
        if kind == "shell_call_output":
            return message("tool", [result_part(id, None, output)])
        content = _content([output] if isinstance(output, dict) else output)
        return message("tool", result_parts(id, None, content, item.get("status") == "failed"))
    if kind == "image_generation_call":
        return message("assistant", [file_part(item.get("result"), default="image")])
    return message("user" if kind.endswith("_response") else "assistant", [unknown_part(item)])


def _reasoning(item: Json) -> str:
    return text_of(_content(item.get("summary") or item.get("content")))


def _content(content: object) -> list[Part]:
    parts = text_parts(content)
    for block in objects(content):
        match block.get("type"):
            case "input_image" | "computer_screenshot":
                parts.append(file_part(block.get("image_url"), default="image"))
            case "input_file":
                parts.append(file_part(block.get("file_data") or block.get("file_url")))
            case "input_audio":
                parts.append(file_part(payload(block.get("input_audio")).get("data"), default="audio"))
            case _ if "text" in block or "refusal" in block:
                parts += text_parts(block.get("text") or block.get("refusal"))
            case _:
                parts.append(unknown_part(block))
    return parts


class ResponsesReply(ParsedReply):
    def __init__(self) -> None:
        super().__init__()
        self._has_streamed_reasoning = False
        self._last_event: int | None = None
        """Kept only for a background reply, whose stream a poll may play again."""

    def read(self, data: Json) -> None:
        if self._last_event is not None and (number := count(data.get("sequence_number"))) is not None:
            if number <= self._last_event:
                return
            self._last_event = number
        match data.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self.say("text", data.get("delta"))
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self._has_streamed_reasoning = True
                self.say("reasoning", data.get("delta"))
            case "response.reasoning_summary_part.added" if self._has_streamed_reasoning:
                self.say("reasoning", "\n\n")
            case "response.output_item.added" if string(payload(data.get("item")).get("type")).endswith("_call"):
                self.say("writing_call", _call_name(data["item"]))
            case "response.output_item.done" if _is_call(item := payload(data.get("item"))):
                self.calls.append(_asked_call(item))
            case "response.created":
                self._read_identity(response := payload(data.get("response")))
                self._last_event = 0 if response.get("background") else None
            case "response.completed" | "response.incomplete" | "response.failed" | "response.cancelled" as kind:
                self._read_response({"status": kind.removeprefix("response.")} | payload(data.get("response")))
                self.over = True
            case None if data.get("status") in ("queued", "in_progress"):
                self._read_identity(data)
            case None if "output" in data:
                self._read_response(data)

    def _read_identity(self, response: Json) -> None:
        self.id = string(response.get("id")) or self.id
        self.model = string(response.get("model")) or self.model

    def _read_response(self, response: Json) -> None:
        self._read_identity(response)
        output = objects(response.get("output"))
        self.usage = _read_usage(payload(response.get("usage")), output)
        self.usage.tier = {"service_tier": string(response.get("service_tier"))}
        self.stop(payload(response.get("incomplete_details")).get("reason") or response.get("status"))
        self.truncated = response.get("status") == "incomplete" and not self.error
        if response.get("object") == "response.compaction":  # Its output is the conversation so far, and no answer.
            return
        for item in output:
            if item.get("type") == "reasoning" and not self._has_streamed_reasoning:
                self.say("reasoning", _reasoning(item))
        contents = [item.get("content") for item in output if item.get("type") == "message"]
        self.say_the_rest("".join(part.get("text", "") for content in contents for part in _content(content)))
        if len(calls := [_asked_call(item) for item in output if _is_call(item)]) > len(self.calls):
            self.calls = calls
        if response.get("store") is not False:
            self.stored_as = list(filter(None, (self.id, _conversation(response))))
        if response.get("error"):
            self.error = error_message(response)
        elif any(block.get("refusal") for content in contents for block in objects(content)):
            self.fail("refusal", self.text)


def _asked_call(item: Json) -> ParsedCall:
    return ParsedCall(string(item["call_id"]), _call_name(item), _arguments(item))


def _read_usage(counts: Json, output: list[Json]) -> BilledUsage:
    details = payload(counts.get("input_tokens_details"))
    usage = BilledUsage(
        input_tokens=count(counts.get("input_tokens")),
        output_tokens=count(counts.get("output_tokens")),
        cached_tokens=count(details.get("cached_tokens")),
        cache_write_tokens=count(details.get("cache_write_tokens")),
        stated_usd=stated_cost(counts),
    )
    # Opening a page that a search has found, or looking through it, is free.
    billed = (
        item for item in output if payload(item.get("action")).get("type") not in ("open_page", "find_in_page", "find")
    )
    usage.add_extras(**Counter(fee for item in billed if (fee := _FEES.get(string(item.get("type"))))))
    return usage
