"""Finding where a prompt was edited since the request before it, while both are still held."""

from toolwatch.core.model.call import Request
from toolwatch.core.model.prompt_size import PromptEdit
from toolwatch.core.model.run import Run
from toolwatch.protocol.payloads import MessageFields
from toolwatch.values.json_data import as_text, to_json
from toolwatch.values.prefixes import shared_length

_AROUND_CHARS = 60
_EDIT_CHARS = 200
_MOST_STEPS_BACK = 1_000
_LEAST_SHARED_WORDS = 0.3


def find_edit(run: Run, request: Request) -> PromptEdit | None:
    """A provider reads the tools first, then the system prompt, then the messages."""
    earlier = run.request(request.follows)
    if earlier is None or _lacks_setup(earlier) or _lacks_setup(request):
        return None
    before, after = earlier.system or "", request.system or ""
    if before != after and _is_another_text(before, after):
        return None  # Another agent has taken over. Its prompt was never going to be in the cache.
    if earlier.tools != request.tools:
        return _edit("the tool definitions", *_tools_as_text(earlier, request))
    if before != after:
        return _edit("the system prompt", before, after)
    at = request.kept
    if at >= earlier.length or (request.reused and request.previous != request.follows):
        return None
    before, after = _said(_message_at(run, earlier, at)), _said(_message_at(run, request, at))
    return _edit("an earlier message", before, after) if before and after and before != after else None


def _lacks_setup(request: Request) -> bool:
    """Whether the budget has dropped its system prompt or its tools."""
    size = request.size
    return size is None or bool((size.system and not request.system) or (size.tools and not request.tools))


def _is_another_text(before: str, after: str) -> bool:
    old, new = set(before.split()), set(after.split())
    return len(old & new) < _LEAST_SHARED_WORDS * min(len(old), len(new))


def _tools_as_text(earlier: Request, request: Request) -> tuple[str, str]:
    """Their names, unless those are the same."""
    before, after = (", ".join(tool["name"] for tool in one.tools) for one in (earlier, request))
    return (before, after) if before != after else (to_json(earlier.tools), to_json(request.tools))


def _message_at(run: Run, request: Request, at: int) -> MessageFields | None:
    for _ in range(_MOST_STEPS_BACK):
        for own in request.own_stretches():
            if own.at <= at < own.at + own.length and request.messages:
                return next(iter(request.messages[own.source_at + at - own.at :]), None)
        reused = next((one for one in request.reused if one.at <= at < one.at + one.length), None)
        if reused is None or (previous := run.request(request.previous)) is None:
            break
        request, at = previous, reused.source_at + at - reused.at
    return None


def _said(message: MessageFields | None) -> str:
    """Without the reasoning, which programs are meant to drop from earlier turns."""
    parts = [part for part in message["parts"] if part["type"] != "reasoning"] if message else []
    return " ".join(as_text(part.get("text") or part.get("result") or part.get("arguments") or "") for part in parts)


def _edit(where: str, before: str, after: str) -> PromptEdit:
    start = shared_length(before, after)
    ending = shared_length(before[start:][::-1], after[start:][::-1])

    def excerpt(text: str) -> str:
        first, end = max(start - _AROUND_CHARS, 0), min(len(text) - ending, start + _EDIT_CHARS) + _AROUND_CHARS
        return text[first:end]

    return PromptEdit(where, excerpt(before), excerpt(after))
