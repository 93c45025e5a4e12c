"""The one budget in bytes for all that a run holds.

The console and the replies may each take an eighth. Calls take the rest, and everything of a call is held whole
until that is used up. Then old calls give up their output and values first, and successes before failures.
"""

from collections.abc import Sequence
from typing import Any

from toolwatch.core.feed.compositor import ProgressLine
from toolwatch.core.fold.draft import Draft
from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.replies import StreamedText
from toolwatch.core.model.run import Limits
from toolwatch.values.json_data import to_json
from toolwatch.values.text import keep_ends

_STEPS = ((200, None), (20, 16_000), (1, 2_000), (0, 0))
"""Each step cuts deeper: the lines of output and the bytes of values that a call keeps."""
_RECENT_CALLS = 20
_SHORTEST_CHARS = 80
_SHORTENED_KEYS = 5


def side_share(limits: Limits) -> int:
    """The bytes for the console, and as many for the replies."""
    return limits.held_bytes // 8


def size_of(value: object) -> int:
    """About the memory that JSON data takes. Small dicts and strings cost far more than their text."""
    if not value:
        return 0
    return value.__sizeof__() if isinstance(value, str) else size_of_text(repr(value))


def size_of_text(text: str) -> int:
    """`size_of` the data that `text` spells out, in JSON or in Python."""
    return text.__sizeof__() + 200 * text.count("{") + 60 * (text.count("[") + text.count(",") + text.count(":"))


def charge(draft: Draft, call: Call, size: int) -> None:
    """Count values that a call has just been given."""
    call.value_bytes += size
    draft.bookkeeping.call_bytes += size


def enforce(draft: Draft) -> None:
    """Free a quarter of the calls' share, so that this is seldom needed. Recent and running calls come last."""
    run = draft.run
    target = call_share(run.limits) * 3 // 4
    successes, failures = list(run.successes), list(run.failures)
    old = successes[:-_RECENT_CALLS] + failures[:-_RECENT_CALLS]
    recent = [*successes[-_RECENT_CALLS:], *failures[-_RECENT_CALLS:], *run.running]
    for keys in (old, recent):
        for lines, value_bytes in _STEPS:
            _trim(draft, keys, lines, value_bytes, target)


def call_share(limits: Limits) -> int:
    return limits.held_bytes - 2 * side_share(limits)


def _trim(draft: Draft, keys: Sequence[str], lines: int, value_bytes: int | None, target: int) -> None:
    run = draft.run
    for key in keys:
        if draft.bookkeeping.call_bytes <= target:
            return
        if len(run.calls[key].output) > lines and (call := draft.edit(key)):
            draft.bookkeeping.call_bytes -= call.output.size
            call.output.keep_last(lines)
            draft.bookkeeping.call_bytes += call.output.size
        if value_bytes is not None and run.calls[key].value_bytes > value_bytes and (call := draft.edit(key)):
            chars = max(value_bytes // 16, _SHORTEST_CHARS)
            charge(draft, call, min(_shorten(call, chars), value_bytes) - call.value_bytes)
            if (line := run.lines.get(key)) and len(line.text) > (room := len(line.name) + chars):
                run.lines[key] = ProgressLine(key, line.kind, keep_ends(line.text, 2 * room), line.state, line.name)


def _shorten(call: Call, chars: int) -> int:
    """Cut each of a call's values to about `chars`, and return the size of what is left."""
    before = [call.arguments, call.result, call.error, call.traceback, call.stack]
    call.arguments, call.result = _shortened(call.arguments, chars), _shortened(call.result, chars)
    call.error, call.traceback = _shortened(call.error, chars), _shortened(call.traceback, chars)
    call.detail = keep_ends(call.detail, chars)
    if call.stack:
        call.stack = call.stack._replace(frames=call.stack.frames[-(chars // _SHORTEST_CHARS) :])
    after = [call.arguments, call.result, call.error, call.traceback, call.stack]
    call.trimmed |= after != before
    size = size_of(after) + 2 * size_of(call.detail)
    if call.request:
        call.trimmed = True
        size += _shorten_request(call.request, chars)
    return size


def _shorten_request(request: Request, chars: int) -> int:
    """The system prompt and the tools go too. Later requests that share them keep them."""
    request.messages, request.system, request.tools = (), None, ()
    text, reasoning = request.streamed_text, request.streamed_reasoning
    request.streamed_text = text = StreamedText(keep_ends(str(text), chars), "", text.written)
    request.streamed_reasoning = reasoning = StreamedText(keep_ends(str(reasoning), chars), "", reasoning.written)
    request.asked = tuple(asked._replace(arguments=_shortened(asked.arguments, chars)) for asked in request.asked)
    return text.size + reasoning.size + size_of(request.asked)


def _shortened(value: Any, chars: int) -> Any:
    """A dict keeps its first keys, so that a row can still show its telling argument."""
    text = value if isinstance(value, str) else to_json(value)
    if len(text) <= chars:
        return value
    if not isinstance(value, dict):
        return keep_ends(text, chars)
    keys = list(value)[:_SHORTENED_KEYS]
    each = max(chars // len(keys), _SHORTEST_CHARS // 2)
    items = {key: to_json(value[key]) if isinstance(value[key], dict) else value[key] for key in keys}
    return {keep_ends(key, each): _shortened(item, each) for key, item in items.items()}
