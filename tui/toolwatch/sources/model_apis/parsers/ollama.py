"""Ollama's own API: /api/chat and /api/generate."""

from toolwatch.protocol.events import payload
from toolwatch.sources.model_apis.content import (
    Json,
    Message,
    Prompt,
    call_part,
    count,
    file_part,
    message,
    objects,
    result_parts,
    split_system,
    string,
    text_parts,
    tool,
    unread_messages,
)
from toolwatch.sources.model_apis.parsed_reply import ParsedReply


def read_prompt(body: Json, path: str) -> Prompt:
    items = body.get("messages") or {"content": body.get("prompt"), "images": body.get("images")}
    system, messages = split_system(unread_messages(items, _message), string(body.get("system")))
    functions = [payload(item.get("function")) for item in objects(body.get("tools"))]
    tools = [tool(item.get("name"), item.get("description"), item.get("parameters")) for item in functions]
    return Prompt(string(body.get("model")) or None, body.get("stream") is not False, system, messages, tools)


def _message(item: Json) -> Message:
    parts = text_parts(item.get("thinking"), "reasoning") + text_parts(item.get("content"))
    if isinstance(images := item.get("images"), list):
        parts += [file_part(image, default="image") for image in images]
    if item.get("role") == "tool":
        return message("tool", result_parts(item.get("tool_call_id"), item.get("tool_name") or item.get("name"), parts))
    for call in objects(item.get("tool_calls")):
        function = payload(call.get("function"))
        parts.append(call_part(call.get("id"), function.get("name"), function.get("arguments")))
    return message(item.get("role"), parts)


class OllamaReply(ParsedReply):
    def read(self, data: Json) -> None:
        self.model = string(data.get("model")) or self.model
        said = payload(data.get("message")) or data
        self.say("reasoning", said.get("thinking"))
        self.say("text", said.get("content") or said.get("response"))
        for call in objects(said.get("tool_calls")):
            function = payload(call.get("function"))
            self.begin_call(call.get("id"), function.get("name"), function.get("arguments"))
        if data.get("done") is True:
            self.stop(data.get("done_reason"))
            self.over = True
            self.usage.input_tokens = count(data.get("prompt_eval_count"))
            self.usage.output_tokens = count(data.get("eval_count"))
