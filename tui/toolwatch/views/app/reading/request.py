"""A model request as a document: what is new in it, what came back, and then the rest of what was sent."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from rich.filesize import decimal

from toolwatch.core.analysis.conversation import conversation
from toolwatch.core.feed.details import ERROR, INTERRUPTED, RUNNING
from toolwatch.core.model.call import AskedCall, Call, Request
from toolwatch.core.model.replies import StreamedText
from toolwatch.core.model.run import Run
from toolwatch.protocol.payloads import MessageFields, OfferedToolFields, PartFields
from toolwatch.views.app.drawing.spans import diff_tone
from toolwatch.views.app.reading.document import Document, Section
from toolwatch.views.app.reading.markdown import markdown_passages
from toolwatch.views.app.reading.passages import Passage, indented, lines_of
from toolwatch.views.app.reading.values import argument_passages, raw_text, value_passages
from toolwatch.views.wording import call_words, request_words, words

_STEP = "  "
_HEADING = "key"  # This tone is bold, so it stands out without colour too.


def request_document(run: Run, call: Call, request: Request, raw: bool) -> Document:
    sent = conversation(run, call)
    system_is_new, tools_are_new = new_settings(run, request)
    first_new = len(sent.earlier) + 1
    held = call.id in run.held
    sections = [
        Section("held", _unless_empty, "Not sent yet." if held else "", "warning"),
        Section("error", _error, call.state, call.error, request_words.retry(request)),
        Section("facts", _unless_empty, request_words.facts(call, request), "muted"),
        _heading("new", request_words.new_heading(request, held)),
        *(Section(number, _message, message, raw) for number, message in enumerate(sent.new, first_new)),
        Section("difference", _difference, request.difference),
        Section("reasoning", _written, "Reasoning", request.streamed_reasoning, "muted", raw),
        Section("reply", _written, "Reply", request.streamed_text, "text", raw),
        Section("asked", _asked, [_with_fate(run, asked) for asked in request.asked], raw),
        Section("phase", _phase, call.state == RUNNING and not held, call_words.phase(call), request.unreadable),
        Section("system", _system, sent.system, repeat=not system_is_new),
        Section("tools", _tools, sent.tools, raw, repeat=not tools_are_new),
    ]
    if sent.missing or call.trimmed:
        lost = words.counted(sent.missing, "message") if sent.missing else "part of its prompt or reply"
        sections.append(Section("missing", lines_of, f"… {lost} no longer held", "warning"))
    if sent.earlier:
        sections.append(_heading("earlier", f"Earlier messages ({len(sent.earlier):,}), oldest first"))
        sections += [Section(n, _message, message, raw, repeat=True) for n, message in enumerate(sent.earlier, 1)]
    running = call.state == RUNNING and not held
    return Document(call.id, sections, "phase" if running else "held", growing=running)


def new_settings(run: Run, request: Request) -> tuple[bool, bool]:
    """Whether the system prompt, and whether the tools, differ from those of the previous request."""
    previous = run.calls.get(request.previous or "")
    if previous is None or previous.request is None:
        return True, True
    return request.system != previous.request.system, request.tools != previous.request.tools


def _heading(key: str, text: str) -> Section:
    return Section(key, lines_of, text, _HEADING, repeat=True)


def _unless_empty(text: str, tone: str) -> list[Passage]:
    return lines_of(text, tone) if text else []


def _difference(difference: str | None) -> list[Passage]:
    if not difference:
        return []
    what, *diff = difference.split("\n")
    heading = lines_of(f"Differs from the recording{what and ': '}{what}", _HEADING)
    return heading + [passage for line in diff for passage in lines_of(line, diff_tone(line), _STEP)]


def _error(state: str, error: str | None, retry: str) -> list[Passage]:
    glyph = words.STATE_GLYPHS[state]
    if state == INTERRUPTED:
        return lines_of(f"{glyph} interrupted: {error or 'still running when the run ended'}", "muted")
    return lines_of(f"{glyph} {error or 'failed'}\n{retry}", ERROR) if state == ERROR else []


def _phase(in_flight: bool, phase: str, unreadable: bool) -> list[Passage]:
    if in_flight:
        return lines_of(f"{words.STATE_GLYPHS[RUNNING]} {phase}", RUNNING)
    return lines_of("The reply could not be read.", "warning") if unreadable else []


def _written(title: str, streamed: StreamedText, tone: str, raw: bool) -> list[Passage]:
    text = str(streamed)
    if not text.strip():
        return []
    return [Passage(title, _HEADING), *indented(markdown_passages(text, tone, raw), _STEP)]


def _with_fate(run: Run, asked: AskedCall) -> tuple[str, str, Any]:
    """A line on what became of a call that the model asked for, the tone of that line, and the call's arguments."""
    row = run.calls.get(asked.row or "")
    if row is None:
        return f"{asked.name} · {'no longer held' if asked.row else 'not seen to run'}", "strong", asked.arguments
    line = f"{words.STATE_GLYPHS[row.state]} {asked.name}{' · inferred' if row.inferred else ''}"
    # A transcript gives the arguments only once, with the call.
    return line, row.state, row.arguments if asked.arguments is None else asked.arguments


def _asked(calls: list[tuple[str, str, Any]], raw: bool) -> list[Passage]:
    passages = [Passage("Calls asked for", _HEADING)] if calls else []
    for line, tone, arguments in calls:
        passages += lines_of(line, tone, _STEP) + argument_passages(arguments, raw, 2 * _STEP)
    return passages


def _system(system: str | None) -> list[Passage]:
    return [Passage("System prompt", _HEADING), *lines_of(system, indent=_STEP)] if system else []


def _tools(tools: tuple[OfferedToolFields, ...], raw: bool) -> list[Passage]:
    passages = [Passage(f"Tools offered ({len(tools):,})", _HEADING)] if tools else []
    for tool in tools:
        passages += lines_of(raw_text(tool.get("name")), "strong", _STEP)
        if description := raw_text(tool.get("description")):
            passages += lines_of(description, indent=2 * _STEP)
        if parameters := tool.get("parameters"):
            passages += argument_passages(parameters, raw, 2 * _STEP)
    return passages


def _message(message: MessageFields, raw: bool) -> Iterator[Passage]:
    role = raw_text(message.get("role"))
    parts = message.get("parts") or []
    only_results = bool(parts) and all(part.get("type") == "tool_result" for part in parts)
    if not only_results:
        yield from lines_of(role, "accent", _STEP)
    for part in parts:
        yield from indented(_part(part, role, raw), _STEP if only_results else 2 * _STEP)


def _part(part: PartFields, role: str, raw: bool) -> Iterable[Passage]:
    kind, text = part.get("type"), raw_text(part.get("text"))
    if kind == "tool_call":
        return lines_of(f"calls {part.get('name')}", "strong") + argument_passages(part.get("arguments"), raw)
    if kind == "tool_result":
        failed = bool(part.get("is_error"))
        title = f"{'error from' if failed else 'result of'} {part.get('name') or part.get('id') or 'a call'}"
        return chain(
            lines_of(title, ERROR if failed else "accent"), value_passages(part.get("result"), raw, indent=_STEP)
        )
    if kind == "file":
        size = "" if (count := part.get("size")) is None else f", {decimal(count)}"
        return lines_of(f"[{part.get('media_type') or 'file'}{size}]", "warning")
    if kind == "reasoning":
        return lines_of(text, "muted")
    # Only the model's own text is Markdown. A prompt is shown as the model got it.
    return markdown_passages(text, "text", raw) if role == "assistant" else value_passages(text, raw)
