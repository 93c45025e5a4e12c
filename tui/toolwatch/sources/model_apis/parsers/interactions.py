"""Gemini's Interactions API."""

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
    string,
    text_of,
    text_parts,
    tool,
    unknown_part,
    unread_messages,
)
from toolwatch.sources.model_apis.parsed_reply import ParsedCall, ParsedReply, error_message
from toolwatch.sources.model_apis.parsers.gemini import billed_searches
from toolwatch.sources.pricing.usage import BilledUsage

_MEDIA = ("image", "audio", "video", "document")


def read_prompt(body: Json, path: str) -> Prompt:
    given = body.get("input")
    steps = [{"type": "text", "text": given}] if isinstance(given, str) else given
    messages = unread_messages(steps, _message)
    tools = [
        tool(item.get("name") or item.get("type"), item.get("description"), item.get("parameters"))
        for item in objects(body.get("tools"))
    ]
    model, system = string(body.get("model") or body.get("agent")), string(body.get("system_instruction"))
    continues = string(body.get("previous_interaction_id")) or None
    return Prompt(model or None, body.get("stream") is True, system, messages, tools, continues=continues)


def _message(step: Json) -> Message:
    match step.get("type"):
        case "user_input" | "model_output" | None:
            role = "model" if step.get("type") == "model_output" else step.get("role")
            return message(role, _content(step.get("content")))
        case "thought":
            return message("model", text_parts(text_of(_content(step.get("summary"))), "reasoning"))
        case "function_call":
            return message("model", [call_part(step.get("id"), step.get("name"), step.get("arguments"))])
        case "function_result":
            id, name, failed = step.get("call_id"), step.get("name"), step.get("is_error") is True
            if isinstance(result := step.get("result"), list):
                return message("tool", result_parts(id, name, _content(result), failed))
            return message("tool", [result_part(id, name, result, failed)])
        case kind:
            return message("user" if kind in ("text", *_MEDIA) else "model", _content([step]))


def _content(content: object) -> list[Part]:
    parts = text_parts(content)
    for block in objects(content):
        if block.get("type") in _MEDIA:
            parts.append(
                file_part(block.get("data") or block.get("uri"), block.get("mime_type"), default=block["type"])
            )
        else:
            parts += text_parts(block["text"]) if "text" in block else [unknown_part(block)]
    return parts


class InteractionsReply(ParsedReply):
    def __init__(self) -> None:
        super().__init__()
        self._by_index: dict[int | None, ParsedCall] = {}

    def read(self, data: Json) -> None:
        index, delta = count(data.get("index")), payload(data.get("delta"))
        match data.get("event_type"):
            case "step.start":
                self._read_step(payload(data.get("step")), index)
            case "step.delta" if delta.get("type") == "arguments_delta" and index in self._by_index:
                self._by_index[index].fragments.append(string(delta.get("arguments")))
            case "step.delta" | "content.delta":
                self.say("reasoning", payload(delta.get("content")).get("text"))
                self.say("text", delta.get("text"))
            case "interaction.created" | "interaction.completed" | "interaction.complete":
                self._read_interaction(payload(data.get("interaction")))
            case None:
                self._read_interaction(data)

    def _read_step(self, step: Json, index: int | None) -> None:
        if step.get("type") == "function_call":
            self._by_index[index] = self.begin_call(step.get("id"), step.get("name"), step.get("arguments"))
        elif step.get("type") == "thought":
            self.say("reasoning", text_of(_content(step.get("summary"))))
        else:
            self.say("text", _text(step))

    def _read_interaction(self, interaction: Json) -> None:
        self.id = string(interaction.get("id")) or self.id
        self.model = string(interaction.get("model")) or self.model
        if (status := string(interaction.get("status"))) in ("", "queued", "in_progress"):
            return
        steps = objects(interaction.get("steps") or interaction.get("outputs"))  # `outputs` is the earlier name.
        if self.has_spoken:
            self.say_the_rest("".join(map(_text, steps)))
        else:
            for index, step in enumerate(steps):
                self._read_step(step, index)
        self.stop(status, " ".join(map(error_message, objects(interaction.get("errors")))))
        self.over = True
        self.stored_as = [self.id] if self.id else []
        self.usage = _read_usage(payload(interaction.get("usage")), self.model or "")
        self.usage.tier = {"service_tier": string(interaction.get("service_tier"))}


def _text(step: Json) -> str:
    blocks = objects(step.get("content")) if step.get("type") == "model_output" else [step]
    return "".join(string(block.get("text")) for block in blocks)


def _read_usage(counts: Json, model: str) -> BilledUsage:
    if (sent := count(counts.get("total_input_tokens"))) is None:
        return BilledUsage()
    tool_use, cached, written, thought = (
        count(counts.get(f"total_{kind}_tokens")) or 0 for kind in ("tool_use", "cached", "output", "thought")
    )
    usage = BilledUsage(sent + tool_use, written + thought, cached)
    for side, modality in (("input", "audio"), ("output", "audio"), ("output", "image"), ("output", "video")):
        for item in objects(counts.get(f"{side}_tokens_by_modality")):
            if item.get("modality") == modality:
                usage.add_extras(**{f"{side}_{modality}_tokens": count(item.get("tokens"))})
    for item in objects(counts.get("grounding_tool_count")):
        if item.get("type") == "google_search":
            usage.add_extras(web_searches=billed_searches(model, count(item.get("count")) or 0))
        else:
            usage.add_extras(grounding_queries=count(item.get("count")))
    return usage
