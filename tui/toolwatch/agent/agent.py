"""The loop: ask the model, run the calls of its reply, hand back what they gave."""

from collections.abc import Iterable
from importlib.util import find_spec

from toolwatch.agent.model import Fragment, Message, Model, Text, Tool
from toolwatch.agent.requests import Request, run_together
from toolwatch.agent.scripted import ScriptedModel
from toolwatch.core.errors import UsageError
from toolwatch.core.events import StreamEvent, StreamEventEmitter
from toolwatch.probe.calls import ToolCall
from toolwatch.probe.replies import reply_end, text_delta
from toolwatch.probe.viewer import viewer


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
            requests: list[Request] = []
            try:
                text = self._listen(model.reply(messages, self._stream), requests)
                run_together(requests, self._tools, model)
            except BaseException as error:
                for request in requests:  # Half written or still running: none may stay open.
                    request.start()
                    request.call.fail(error if isinstance(error, Exception) else KeyboardInterrupt())
                raise
            if not requests:
                return text
            asked = [request.as_asked() for request in requests]
            messages.append({"role": "assistant", "content": text or None, "tool_calls": asked})
            messages.extend(request.as_answered() for request in requests)
        raise RuntimeError(f"{self.name} has no answer after {self._max_turns} turns; max_turns allows more")

    def _connect(self) -> Model:
        if isinstance(self._model, ScriptedModel):
            return self._model
        if find_spec("openai") is None:
            raise UsageError("Agent needs the openai package: pip install openai, or use ScriptedModel")
        from toolwatch.agent.openai_model import OpenAIModel

        return OpenAIModel(self._model, self._tools)

    def _listen(self, reply: Iterable[Text | Fragment], requests: list[Request]) -> str:
        """Report a reply as it comes. Returns its text, and adds its calls to `requests`."""
        said: list[str] = []
        slots: dict[int, Request] = {}
        try:
            for piece in reply:
                if isinstance(piece, Text):
                    self._emit(text_delta(piece.text, self.name, reasoning=piece.reasoning))
                    said.append("" if piece.reasoning else piece.text)
                    continue
                request = slots.get(piece.slot)
                # Some servers number every call 0, and only a new id tells that the next has begun.
                if request is None or (piece.name and piece.id and piece.id != request.id):
                    request = slots[piece.slot] = self._request(piece)
                    requests.append(request)
                    if self._stream and (viewer.watching or self.stream_emitter.has_callbacks):
                        request.call.announce()
                request.arguments += piece.arguments
        finally:
            self._emit(reply_end(self.name))
        return "".join(said)

    def _request(self, first: Fragment) -> Request:
        call = ToolCall(first.name or "", id=first.id, agent=self.name, source="agent", emitter=self.stream_emitter)
        return Request(call, first.id)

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
