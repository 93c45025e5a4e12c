"""Gemini's generateContent, on Google AI and on Vertex AI."""

import re
from functools import cache
from typing import Any
from urllib.parse import unquote

from toolwatch.protocol.events import payload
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
    unread_messages,
)
from toolwatch.sources.model_apis.parsed_reply import ParsedReply
from toolwatch.sources.model_apis.parsers.partial_arguments import PartialArguments
from toolwatch.sources.pricing.usage import BilledUsage, Reported


def read_prompt(body: Json, path: str) -> Prompt:
    model, _, method = unquote(path).rpartition("/")[2].rpartition(":")
    messages = unread_messages(body.get("contents"), lambda item: message(item.get("role"), _parts(item)))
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


class GeminiReply(ParsedReply):
    def __init__(self) -> None:
        super().__init__()
        self._partial = PartialArguments()
        self._queries: set[str] = set()
        self._used_maps = False

    def read(self, data: Json) -> None:
        self.id = string(data.get("responseId")) or self.id
        self.model = string(data.get("modelVersion")) or self.model
        for place, candidate in enumerate(objects(data.get("candidates"))):
            grounding = payload(candidate.get("groundingMetadata"))
            if isinstance(queries := grounding.get("webSearchQueries"), list):
                self._queries.update(filter(None, map(string, queries)))
            self._used_maps |= any("maps" in chunk for chunk in objects(grounding.get("groundingChunks")))
            if not candidate.get("index", place):  # Of several alternative replies, the first is shown.
                self._read_candidate(candidate)
        if blocked := string(payload(data.get("promptFeedback")).get("blockReason")):
            self.stop(blocked)
            self.error = f"the prompt was blocked: {blocked}"
        if count((counts := payload(data.get("usageMetadata"))).get("promptTokenCount")) is not None:
            self.usage = _read_usage(counts)
        searches = billed_searches(self.model or "", len(self._queries))
        self.usage.add_extras(web_searches=searches, maps_queries=int(self._used_maps))

    def _read_candidate(self, candidate: Json) -> None:
        for part in objects(payload(candidate.get("content")).get("parts")):
            self.say("reasoning" if part.get("thought") else "text", part.get("text"))
            if (call := payload(part.get("functionCall"))).get("name"):
                self._end_call()
                self.begin_call(call.get("id"), call["name"], payload(call.get("args")))
            for piece in objects(call.get("partialArgs")):
                self._partial.add(piece)
        if reason := string(candidate.get("finishReason")):
            self._end_call()
            self.stop(reason)
            if reason != "STOP" and not self.truncated:
                self.error = string(candidate.get("finishMessage")) or f"the model stopped: {reason}"

    def _end_call(self) -> None:
        if self.calls:
            self.calls[-1].arguments = arguments = dict(payload(self.calls[-1].arguments))
            self._partial.write_into(arguments)


def billed_searches(model: str, queries: int) -> int:
    """Before Gemini 3, a request pays one fee however often it searches."""
    return min(queries, 1) if re.search(r"gemini-[12]\b", model) else queries


def _read_usage(counts: Json) -> BilledUsage:
    """The API leaves out a count that is zero."""
    usage = BilledUsage(
        input_tokens=_or_zero(counts, "promptTokenCount") + _or_zero(counts, "toolUsePromptTokenCount"),
        output_tokens=_or_zero(counts, "candidatesTokenCount") + _or_zero(counts, "thoughtsTokenCount"),
        cached_tokens=_or_zero(counts, "cachedContentTokenCount"),
        reported=Reported("google", "default", {"usageMetadata": counts}),
    )
    tier = string(counts.get("serviceTier") or counts.get("trafficType")).lower()  # Vertex AI has the second.
    usage.tier = {"service_tier": re.sub("^(on_demand|service_tier|traffic_type)_", "", tier)}
    for detail in objects(counts.get("candidatesTokensDetails")):
        if (modality := string(detail.get("modality")).lower()) in ("image", "audio"):
            usage.add_extras(**{f"output_{modality}_tokens": count(detail.get("tokenCount"))})
    return usage


def _or_zero(usage: Json, name: str) -> int:
    return count(usage.get(name)) or 0
