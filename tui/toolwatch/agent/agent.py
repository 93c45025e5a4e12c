"""The loop: ask the model, run the calls of its reply, hand back what they gave."""

from collections.abc import Iterable
from contextlib import closing
from importlib.util import find_spec
from typing import Any

from toolwatch.agent.calls import PendingCall, run_together
from toolwatch.agent.masking_emitter import MaskingEmitter
from toolwatch.agent.model import Extra, Fragment, Message, Model, Piece, Text, Tool
from toolwatch.agent.scripted import ScriptedModel
from toolwatch.agent.scripted_requests import reported
from toolwatch.probe.calls.groups import current_agent
from toolwatch.probe.calls.replies import reply_end, text_delta
from toolwatch.probe.calls.tool_call import ToolCall
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.events import StreamEvent, StreamEventEmitter
from toolwatch.usage_error import UsageError


class Agent:
    """An agent whose tools are plain functions, sync or async. Its events go to `stream_emitter` and to any viewer.

    `model` is a `ScriptedModel`, or the name of a model at the OpenAI-compatible endpoint that `OPENAI_BASE_URL` and
    `OPENAI_API_KEY` give. With `None`, the name is `OPENAI_MODEL`'s.
    """

    def __init__(
        self,
        name: str = "Agent",
        instructions: str = "",
        tools: Iterable[Tool] | None = None,
        stream: bool = True,
        model: ScriptedModel | str | None = None,
        *,
        max_turns: int = 25,
    ) -> None:
        if not isinstance(model, ScriptedModel | str | None):
            raise UsageError(f"model is a {type(model).__name__}; use a model's name or a ScriptedModel")
        self.name = name
        self.instructions = instructions
        self.stream_emitter = StreamEventEmitter()
        self._call_emitter = MaskingEmitter(self.stream_emitter)
        self._tools = _by_name(tools or ())
        self._stream = stream
        self._model = model
        self._max_turns = max_turns

    def start(self, prompt: str) -> str:
        """Work on `prompt`, in a conversation of its own, and return the answer."""
        model = self._connect()
        messages: list[Message] = [{"role": "system", "content": self.instructions}] if self.instructions else []
        messages.append({"role": "user", "content": prompt})
        for _ in range(self._max_turns):
            calls: list[PendingCall] = []
            try:
                reply = self._ask(model, messages, calls)
                run_together(calls, self._tools, model)
            except BaseException as error:
                for asked in calls:  # Half written or still running: none may stay open.
                    asked.start()
                    asked.call.fail(error if isinstance(error, Exception) else KeyboardInterrupt())
                raise
            if not calls:
                answer: str = reply["content"] or ""
                return answer
            messages.append(reply | {"tool_calls": [asked.as_tool_call() for asked in calls]})
            messages.extend(asked.as_tool_message() for asked in calls)
        raise RuntimeError(f"{self.name} has no answer after {self._max_turns} turns; max_turns allows more")

    def _connect(self) -> Model:
        if isinstance(self._model, ScriptedModel):
            return self._model
        if find_spec("openai") is None:
            raise UsageError("Agent needs the openai package: pip install openai, or use ScriptedModel")
        from toolwatch.agent.openai_model import OpenAIModel

        return OpenAIModel(self._model, self._tools)

    def _ask(self, model: Model, messages: list[Message], calls: list[PendingCall]) -> Message:
        """Make one request. Returns the reply as a message without its calls, which it adds to `calls`."""
        token = current_agent.set(self.name)
        try:
            reply = model.reply(messages, self._stream)
            if not (isinstance(model, ScriptedModel) and viewer.watching):  # A real one is seen at its HTTP client.
                return self._read(reply, calls)
            with closing(reported(reply, messages, self._tools, self._stream)) as reply:
                return self._read(reply, calls)
        finally:
            current_agent.reset(token)
            self._emit(reply_end(self.name))

    def _read(self, reply: Iterable[Piece], calls: list[PendingCall]) -> Message:
        text: list[str] = []
        reasoning: list[str] = []
        extra: dict[str, Any] = {}
        slots: dict[int, PendingCall] = {}
        for piece in reply:
            match piece:
                case Text():
                    self._emit(text_delta(piece.text, self.name, reasoning=piece.reasoning))
                    (reasoning if piece.reasoning else text).append(piece.text)
                case Extra():
                    extra |= piece.fields
                case Fragment():
                    asked = slots.get(piece.slot)
                    if asked is None or asked.is_followed_by(piece):
                        asked = slots[piece.slot] = self._begin_call(piece)
                        calls.append(asked)
                    asked.arguments += piece.arguments
                    asked.extra |= piece.extra or {}
        if reasoning:  # DeepSeek refuses a conversation with calls that has lost its reasoning.
            extra["reasoning_content"] = "".join(reasoning)
        return {"role": "assistant", "content": "".join(text) or None, **extra}

    def _begin_call(self, first: Fragment) -> PendingCall:
        call = ToolCall(first.name or "", id=first.id, agent=self.name, source="agent", emitter=self._call_emitter)
        if self._stream and (viewer.watching or self.stream_emitter.has_callbacks):
            call.announce()
        return PendingCall(call, first.id)

    def _emit(self, event: StreamEvent) -> None:
        viewer.send(event)
        self.stream_emitter.emit(event)


def _by_name(tools: Iterable[Tool]) -> dict[str, Tool]:
    named: dict[str, Tool] = {}
    for tool in tools:
        if not (callable(tool) and hasattr(tool, "__name__")):
            raise UsageError(f"A tool must be a function with a name, not a {type(tool).__name__}")
        if named.setdefault(tool.__name__, tool) != tool:
            raise UsageError(f"Two tools are named {tool.__name__}; a model could not tell them apart")
    return named
