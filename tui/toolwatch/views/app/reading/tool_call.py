"""A tool call as a document: its arguments, output, stack, and result or error."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from toolwatch.core.feed.details import DONE, ERROR, INTERRUPTED, RUNNING
from toolwatch.core.model.call import Call
from toolwatch.values.json_data import was_cut
from toolwatch.views.app.reading.document import Document, Section, dropped_section, output_section
from toolwatch.views.app.reading.kinds import language_of_result
from toolwatch.views.app.reading.passages import Passage, lines_of
from toolwatch.views.app.reading.stack import STACK, stack_sections
from toolwatch.views.app.reading.values import argument_passages, result_passages
from toolwatch.views.wording import call_words, words

_OUTCOME = "outcome"
_SHORT_RESULT_CHARS = 120
_MODULE = re.compile(r"^(?:\w+\.)+")


def tool_call_document(call: Call, now: float | None, raw: bool, with_arguments: bool) -> Document:
    """The document opens at the result or the error, or else at the stack of a call that is stuck."""
    sections = [Section("arguments", _arguments, call.arguments, raw)] if with_arguments else []
    if call.trimmed:
        sections.append(Section("trimmed", lines_of, "… part of its values is no longer held", "warning"))
    output = [dropped_section(call.output, call.shed), output_section(call.output)]
    stack, outcome = stack_sections(call, now, raw), _outcome_sections(call, raw)
    if call.state == INTERRUPTED:
        return Document(call.id, sections + output + outcome + stack, _OUTCOME)
    if call.state != RUNNING:
        return Document(call.id, sections + stack + output + outcome, _OUTCOME)
    if _stack_is_latest(call):
        return Document(call.id, sections + output + stack, STACK)
    return Document(call.id, sections + stack + output, None if call.output else "arguments")


def _stack_is_latest(call: Call) -> bool:
    """The call has reported nothing since its stack was taken."""
    taken = call.stack.taken if call.stack else None
    return call.stack is not None and (taken is None or call.last_active is None or taken >= call.last_active)


def _outcome_sections(call: Call, raw: bool) -> list[Section]:
    glyph = words.STATE_GLYPHS[call.state]
    if call.state == DONE:
        return [Section(_OUTCOME, _result, call.name, call.arguments, call.result, raw)]
    if call.state == INTERRUPTED:
        reason = call.error or "still running when the run ended"
        return [Section(_OUTCOME, lines_of, f"{glyph} interrupted: {reason}", "muted")]
    error = call.error or "failed"
    sections = [Section("traceback", _traceback, call.traceback or "", error, raw)]
    sections.append(Section(_OUTCOME, lines_of, f"{glyph} {error}", ERROR))
    if call.result is not None and call.result != error:  # The failure came back as a value.
        sections.append(Section("result", result_passages, call.result, raw, "", "  "))
    return sections


def _arguments(arguments: Any, raw: bool) -> list[Passage]:
    if arguments in (None, {}):
        return []
    return [Passage(f"Arguments{_cut_note(arguments)}", "accent"), *argument_passages(arguments, raw)]


def _result(tool: str, arguments: Any, result: Any, raw: bool) -> Iterator[Passage]:
    """A result of one short line stands beside its mark."""
    glyph, note = words.STATE_GLYPHS[DONE], _cut_note(result)
    passages = result_passages("" if result is None else result, raw, language_of_result(tool, arguments))
    first = list(islice(passages, 2))
    if len(first) == 1 and "\n" not in first[0].text and len(first[0].text) <= _SHORT_RESULT_CHARS and not note:
        return iter([Passage(f"{glyph} {first[0].text or 'done'}", DONE)])
    return chain([Passage(f"{glyph} Result{note}", DONE)], first, passages)


def _cut_note(value: Any) -> str:
    return " (too large to keep whole: cut at …)" if was_cut(value) else ""


def _traceback(traceback: str, error: str, raw: bool) -> list[Passage]:
    traceback = (traceback if raw else call_words.folded_traceback(traceback)).rstrip()
    if traceback.endswith(error.rstrip()):  # The error follows, without the module that its class is in.
        traceback = traceback.removesuffix(error.rstrip()).rpartition("\n")[0]
    elif error.startswith(_MODULE.sub("", traceback.rpartition("\n")[2]).rstrip(".")):  # It follows with its cause.
        traceback = traceback.rpartition("\n")[0]
    return lines_of(traceback, "muted") if traceback else []
