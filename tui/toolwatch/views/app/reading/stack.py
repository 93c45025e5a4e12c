"""Where a call is: its subprocesses and its stack."""

from itertools import groupby

from toolwatch.core.feed.details import RUNNING
from toolwatch.core.model.call import Call, Stack, StackFrame, Subprocess
from toolwatch.views.app.reading.document import Section
from toolwatch.views.app.reading.passages import Passage, code_of, lines_of
from toolwatch.views.wording import words
from toolwatch.views.wording.call_words import folded_frames, short_path

STACK = "stack"
"""The key of the first of these sections."""


def stack_sections(call: Call, now: float | None, raw: bool) -> list[Section]:
    sections = [Section(STACK, _subprocesses, call.subprocesses, call.state == RUNNING)]
    if call.stack:
        sections += [
            Section("stack heading", _heading, call.stack, _when(call, call.stack, now)),
            Section("frames", _frames, call.stack.frames, raw),
        ]
    return sections


def _subprocesses(subprocesses: tuple[Subprocess, ...], running: bool) -> list[Passage]:
    verb = "Running" if running else "Was running"
    lines = (f"{verb} subprocess {child.pid}: {child.command}" for child in subprocesses)
    return [passage for line in lines for passage in lines_of(line, "warning")]


def _when(call: Call, stack: Stack, now: float | None) -> str:
    """How old the stack is, or once the call has ended, how far into the call it was taken."""
    if stack.taken is None:
        return ""
    if call.state == RUNNING and now is not None:
        age_s = max(now - stack.taken, 0.0)
        return " just now" if age_s < 1 else f" {int(age_s)} s ago" if age_s < 60 else f" {words.clock(age_s)} ago"
    return "" if call.started is None else f" {words.duration(max(stack.taken - call.started, 0.0))} into the call"


def _heading(stack: Stack, when: str) -> list[Passage]:
    if stack.frames:
        return lines_of(f"Stack{when}, innermost first", "accent")
    return lines_of(f"No stack{when and f' (tried{when})'}: {stack.unavailable or 'none could be taken'}", "warning")


def _frames(frames: tuple[StackFrame, ...], raw: bool) -> list[Passage]:
    """Innermost first, so that the blocked line is in sight in a pane of five rows."""
    unfolded = raw or not any(frame.user for frame in frames)
    passages: list[Passage] = []
    for user, group in groupby(reversed(frames), key=lambda frame: frame.user):
        if not (user or unfolded):
            passages += _folded(list(group))
            continue
        for frame in group:
            passages += lines_of(
                _location(frame, frame.file if raw else short_path(frame.file)), "key" if user else "muted", "  "
            )
            if frame.source:
                indent = "    "
                passages += code_of(frame.source, "python", indent) if user else lines_of(frame.source, "muted", indent)
    return passages


def _folded(frames: list[StackFrame]) -> list[Passage]:
    """Library frames as one line, which names the innermost."""
    innermost = _location(frames[0], short_path(frames[0].file))
    return lines_of(folded_frames(innermost, len(frames) - 1), "muted", "  ")


def _location(frame: StackFrame, file: str) -> str:
    return f"{file}{'' if frame.line is None else f':{frame.line}'} in {frame.function}"
