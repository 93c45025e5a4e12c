"""Any OpenAI-compatible endpoint, through the `openai` package."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from openai import OpenAI

from toolwatch.agent.model import Extra, Fragment, Message, Piece, Text, Tool
from toolwatch.agent.schemas import ToolSchema
from toolwatch.usage_error import UsageError

DEFAULT_MODEL = "gpt-4o-mini"


class OpenAIModel:
    def __init__(self, name: str | None, tools: Mapping[str, Tool]) -> None:
        if not os.environ.get("OPENAI_API_KEY"):
            raise UsageError("OPENAI_API_KEY is not set; set it (to any text for a local server) or use ScriptedModel")
        self._name = name or os.environ.get("OPENAI_MODEL") or DEFAULT_MODEL
        self._schemas = {name: ToolSchema(name, tool) for name, tool in tools.items()}
        self._client = OpenAI()

    def reply(self, messages: list[Message], stream: bool) -> Iterator[Piece]:
        request: dict[str, Any] = {"model": self._name, "messages": messages}
        if self._schemas:
            request["tools"] = [schema.json for schema in self._schemas.values()]
        if not stream:
            for choice in self._client.chat.completions.create(**request).choices:
                yield from _pieces(choice.message)
            return
        with self._client.chat.completions.create(**request, stream=True) as chunks:
            for chunk in chunks:
                for choice in chunk.choices or ():
                    if choice.delta is not None:  # Azure sends its content filter's findings with no delta.
                        yield from _pieces(choice.delta)

    def typed(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        return self._schemas[name].typed(arguments)


def _pieces(said: Any) -> Iterator[Piece]:
    """Of a whole message or of one delta, which have the same fields."""
    if thought := getattr(said, "reasoning_content", None):
        yield Text(thought, reasoning=True)
    if text := said.content or said.refusal:
        yield Text(text)
    if extra := _extra_content(said):
        yield Extra(extra)
    for place, call in enumerate(said.tool_calls or ()):
        index = getattr(call, "index", None)
        name, arguments = (call.function.name, call.function.arguments) if call.function else (None, None)
        yield Fragment(place if index is None else index, call.id, name, arguments or "", _extra_content(call))


def _extra_content(said: Any) -> dict[str, Any] | None:
    """Gemini puts its thought signatures here, and refuses a conversation that has lost them."""
    content = getattr(said, "extra_content", None)
    return {"extra_content": content} if content else None
