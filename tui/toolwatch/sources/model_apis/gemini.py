"""Gemini's generateContent, on Google AI and on Vertex AI."""

import re
from functools import cache
from typing import Any
from urllib.parse import unquote

from toolwatch.core.events import payload
from toolwatch.sources.model_apis.content import (
    Json,
    Part,
    Prompt,
    call_part,
    count,
    file_part,
    message,
    objects,
    result_part,
    string,
    text_of,
    text_parts,
    tool,
    unknown_part,
)
from toolwatch.sources.model_apis.reply import Reply

_NORMAL_ENDS = ("STOP", "MAX_TOKENS")


def read_prompt(body: Json, path: str) -> Prompt:
    model, _, method = unquote(path).rpartition("/")[2].rpartition(":")
    messages = [message(item.get("role"), _parts(item)) for item in _one_or_more(body.get("contents"))]
    system = text_of(_parts(payload(_field(body, "systemInstruction"))))
    tools = []
    for group in _one_or_more(body.get("tools")):
        declared = _one_or_more(_field(group, "functionDeclarations"))
        for item in declared:
            parameters = item.get("parameters") or _field(item, "parametersJsonSchema")
            tools.append(tool(item.get("name"), item.get("description"), parameters))
        if not declared:  # A hosted tool, such as {"googleSearch": {}}.
            tools += [tool(name, None, None) for name in group]
    calling = payload(_field(payload(_field(body, "toolConfig")), "functionCallingConfig"))
    allowed = _field(calling, "allowedFunctionNames")
    forced = calling.get("mode") == "ANY" and isinstance(allowed, list) and len(allowed) == 1
    return Prompt(model or None, method.startswith("stream"), system, messages, tools, forced)


def _field(data: Json, name: str) -> Any:
    """The API takes each name in camelCase or in snake_case."""
    return data[name] if name in data else data.get(_snake_case(name))


@cache
def _snake_case(name: str) -> str:
    return re.sub("(?=[A-Z])", "_", name).lower()


def _one_or_more(value: object) -> list[Json]:
    return [value] if isinstance(value, dict) else objects(value)


def _parts(content: Json) -> list[Part]:
    parts: list[Part] = []
    for part in _one_or_more(content.get("parts")):
        if "text" in part:
            parts += text_parts(part["text"], "reasoning" if part.get("thought") else "text")
        elif call := payload(_field(part, "functionCall")):
            parts.append(call_part(call.get("id"), call.get("name"), call.get("args")))
        elif answer := payload(_field(part, "functionResponse")):
            result = answer.get("response")
            failed = isinstance(error := payload(result).get("error"), str | dict) and bool(error)
            parts += [result_part(answer.get("id"), answer.get("name"), result, failed), *_parts(answer)]
        elif file := payload(_field(part, "inlineData") or _field(part, "fileData")):
            parts.append(file_part(file.get("data"), _field(file, "mimeType")))
        elif not _field(part, "thoughtSignature"):
            parts.append(unknown_part(part))
    return parts


class GeminiReply(Reply):
    def read(self, data: Json) -> None:
        self.model = string(data.get("modelVersion")) or self.model
        for candidate in objects(data.get("candidates"))[:1]:
            if not candidate.get("index"):  # Of several alternative replies, the first is shown.
                self._read_candidate(candidate)
        if blocked := string(payload(data.get("promptFeedback")).get("blockReason")):
            self.finished, self.error = True, f"the prompt was blocked: {blocked}"
        usage = payload(data.get("usageMetadata"))
        if (sent := count(usage.get("promptTokenCount"))) is not None:
            # The API leaves out a count that is zero.
            self.usage.input_tokens = sent + _or_zero(usage, "toolUsePromptTokenCount")
            self.usage.cached_tokens = _or_zero(usage, "cachedContentTokenCount")
            self.usage.output_tokens = _or_zero(usage, "candidatesTokenCount") + _or_zero(usage, "thoughtsTokenCount")

    def _read_candidate(self, candidate: Json) -> None:
        for part in objects(payload(candidate.get("content")).get("parts")):
            self.say("reasoning" if part.get("thought") else "text", part.get("text"))
            if (call := payload(part.get("functionCall"))).get("name"):
                self.begin_call(call.get("id"), call["name"], call.get("args"))
        if reason := string(candidate.get("finishReason")):
            self.finished = True
            if reason not in _NORMAL_ENDS:
                self.error = string(candidate.get("finishMessage")) or f"the model stopped: {reason}"


def _or_zero(usage: Json, name: str) -> int:
    return count(usage.get(name)) or 0
