"""OpenAI Responses."""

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
    result_part,
    result_parts,
    split_system,
    string,
    text_of,
    text_parts,
    tool,
    unknown_part,
)
from toolwatch.sources.model_apis.reply import AskedCall, Reply, error_message


def read_prompt(body: Json, path: str) -> Prompt:
    given = body.get("input")
    items = [{"role": "user", "content": given}] if isinstance(given, str) else objects(given)
    names = {string(item.get("call_id")): _call_name(item) for item in items if _is_call(item)}
    messages = [converted for item in items if (converted := _message(item, names))["parts"]]
    system, messages = split_system(messages, string(body.get("instructions")))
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


def _message(item: Json, names: dict[str, str]) -> Message:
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
            return message("tool", [result_part(id, names.get(id), output)])
        content = _content([output] if isinstance(output, dict) else output)
        return message("tool", result_parts(id, names.get(id), content, item.get("status") == "failed"))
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


class ResponsesReply(Reply):
    def __init__(self) -> None:
        super().__init__()
        self._streamed: set[str] = set()
        """The kinds of delta that have come, and so must not be taken again from the finished response."""

    def read(self, data: Json) -> None:
        match data.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self._streamed.add("text")
                self.say("text", data.get("delta"))
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self._streamed.add("reasoning")
                self.say("reasoning", data.get("delta"))
            case "response.reasoning_summary_part.added" if "reasoning" in self._streamed:
                self.say("reasoning", "\n\n")
            case "response.output_item.added" if string(payload(data.get("item")).get("type")).endswith("_call"):
                self.say("writing_call", _call_name(data["item"]))
            case "response.output_item.done" if _is_call(item := payload(data.get("item"))):
                self._add_call(item)
            case "response.created":
                self.model = string(payload(data.get("response")).get("model")) or None
            case "response.completed" | "response.incomplete" | "response.failed":
                self._read_response(payload(data.get("response")))
                self.over = True
            case None if "output" in data:
                self._read_response(data)

    def _add_call(self, item: Json) -> None:
        self.calls.append(AskedCall(string(item["call_id"]), _call_name(item), _arguments(item)))

    def _read_response(self, response: Json) -> None:
        self.finished = True
        self.model = string(response.get("model")) or None
        output = objects(response.get("output"))
        calls_were_streamed = bool(self.calls)
        for item in output:
            if item.get("type") == "message":
                text = "".join(part.get("text", "") for part in _content(item.get("content")))
                self.stored_text += text
                if "text" not in self._streamed:
                    self.say("text", text)
            elif item.get("type") == "reasoning" and "reasoning" not in self._streamed:
                self.say("reasoning", _reasoning(item))
            elif _is_call(item) and not calls_were_streamed:
                self._add_call(item)
        if response.get("store") is not False:
            self.stored_as = list(filter(None, (string(response.get("id")), _conversation(response))))
        if response.get("error"):
            self.error = error_message(response)
        elif response.get("status") == "failed":
            self.error = "the response failed"
        elif payload(response.get("incomplete_details")).get("reason") == "content_filter":
            self.error = "stopped by the provider's content filter"
        usage = payload(response.get("usage"))
        self.usage.input_tokens = count(usage.get("input_tokens"))
        self.usage.output_tokens = count(usage.get("output_tokens"))
        details = payload(usage.get("input_tokens_details"))
        self.usage.cached_tokens = count(details.get("cached_tokens"))
        self.usage.cache_write_tokens = count(details.get("cache_write_tokens"))
        self.usage.web_searches = sum(item.get("type") == "web_search_call" for item in output)
        if tier := string(response.get("service_tier")):
            self.usage.tier = {"service_tier": tier}
