"""Measuring a request's prompt from its new messages and from the size of the prompt before it."""

from collections.abc import Iterator

from toolwatch.core.feed.details import to_display_line
from toolwatch.core.fold import matching
from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.prompt_size import CHARS_A_TOKEN, FILE_CHARS, LARGE_CHARS, LargePart, PromptSize
from toolwatch.core.model.run import Run
from toolwatch.protocol.payloads import MessageFields, PartFields, RequestStartMetadata
from toolwatch.values.json_data import length_of

_MOST_LARGE_PARTS = 20
_FRAMING_CHARS = 12  # A provider puts a few tokens of its own around each part.
_MOST_TOKENS_A_CHAR = 0.5


def measure_prompt(run: Run, request: Request, metadata: RequestStartMetadata) -> PromptSize:
    """The messages that a request reuses are taken to be of average size, apart from the large parts."""
    previous = run.request(request.previous) or Request()
    before = previous.size or PromptSize()
    small = before.small_parts * (request.length - request.message_count) // max(previous.length, 1)
    large = list(_still_sent(before.large_parts, request))
    asker = run.request(request.follows) or Request()
    for index, (at, message, part) in enumerate(_new_parts(request, metadata)):
        if (chars := _chars(part)) < LARGE_CHARS or part["type"] == "file":
            small += chars + _FRAMING_CHARS
        else:
            tool = _tool_behind(part, message, asker)
            large.append(LargePart(at, chars, tool, to_display_line(message["role"]), (request.number, index)))
    system, tools = metadata.get("system"), metadata.get("tools")
    size = PromptSize(
        before.system if system is None else metadata.get("system_chars") or len(system),
        before.tools if tools is None else metadata.get("tools_chars") or sum(map(length_of, tools)),
        small,
    )
    return _with_largest(size, large)


def measure_by_tokens(run: Run, request: Request) -> PromptSize | None:
    """A transcript has no prompts. It shows how the input grew, and which results came in between."""
    if request.input_tokens is None:
        return None
    chars, earlier = request.input_tokens * CHARS_A_TOKEN, run.request(request.follows)
    if earlier is None or (before := earlier.size) is None:
        return PromptSize(unseen=chars)
    growth = chars - before.total
    if -growth > before.small_parts or any(-growth > part.chars // 2 for part in before.large_parts):
        return PromptSize(unseen=chars)  # It was compacted, and the file does not say what was kept.
    results = [(row, _result_chars(row)) for asked in earlier.asked if (row := run.calls.get(asked.row or ""))]
    room = growth - (earlier.output_tokens or 0) * CHARS_A_TOKEN
    scale = min(room / max(sum(size for _, size in results), 1), _MOST_TOKENS_A_CHAR * CHARS_A_TOKEN)
    new = [
        LargePart(request.number, int(size * scale), row.name, "tool", (request.number, index))
        for index, (row, size) in enumerate(results)
        if size * scale >= LARGE_CHARS
    ]
    small = before.small_parts + growth - sum(part.chars for part in new)
    return _with_largest(before._replace(small_parts=small), [*before.large_parts, *new])


def _with_largest(size: PromptSize, parts: list[LargePart]) -> PromptSize:
    """Only a few parts are told apart, so that a request's size takes the same room however long its prompt is."""
    parts.sort(key=lambda part: -part.chars)
    others = sum(part.chars for part in parts[_MOST_LARGE_PARTS:])
    largest = sorted(parts[:_MOST_LARGE_PARTS], key=lambda part: (part.at, part.source))
    return size._replace(small_parts=size.small_parts + others, large_parts=tuple(largest))


def _still_sent(parts: tuple[LargePart, ...], request: Request) -> Iterator[LargePart]:
    for at, source_at, length in request.reused:
        for part in parts:
            if source_at <= part.at < source_at + length:
                yield part if at == source_at else part._replace(at=part.at + at - source_at)


def _new_parts(request: Request, metadata: RequestStartMetadata) -> Iterator[tuple[int, MessageFields, PartFields]]:
    """Each with its message and that message's place. They come from the event, since `Request` shortens them."""
    messages = metadata.get("messages") or []
    for at, first, length in request.own_stretches():
        for place, message in enumerate(messages[first : first + length], at):
            for part in message["parts"]:
                yield place, message, part


def _chars(part: PartFields) -> int:
    """Older recordings do not say how large a part was before it was cut."""
    if part["type"] == "file":
        return FILE_CHARS
    return part.get("chars") or length_of(part.get("text") or part.get("result") or part.get("arguments"))


def _tool_behind(part: PartFields, message: MessageFields, asker: Request) -> str | None:
    if part["type"] != "tool_result" and not (asker.asked and matching.observation([message])):
        return None
    names = (asked.name for asked in asker.asked if part.get("id") in (None, asked.id))
    return to_display_line(part.get("name")) or next(names, "a tool")


def _result_chars(call: Call) -> int:
    return length_of(call.result) or max(call.output.size, length_of(call.error))
