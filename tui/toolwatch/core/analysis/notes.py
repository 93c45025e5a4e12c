"""What is worth knowing about a call beyond its state: pure functions of the run and the time."""

import re
from functools import cached_property

from toolwatch.core.feed.details import DONE, INTERRUPTED, RUNNING
from toolwatch.core.feed.failures import begins_with_error
from toolwatch.core.model.call import WAITING, Call, Stack, StackFrame, Subprocess
from toolwatch.core.model.run import Run
from toolwatch.protocol.inferred import GUESSED
from toolwatch.values.text import cut_at_word

SILENT_AFTER_S = 15
REPEATED_FROM = 3
_PREAMBLE = re.compile(r"""(?:(?:\S*/)?(?:ba|z)?sh -l?c ['"]?)?(?:cd \S+ && |\w+=\S* )*""")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_SEPARATOR = re.compile(r";|&&|\|\|")


def repetition(call: Call) -> str:
    return f"same call ×{call.repeat}" if call.repeat >= REPEATED_FROM else ""


def inference(call: Call) -> str:
    if not call.inferred:
        return ""
    return "inferred" if call.batch_size == 1 else f"inferred, time of a batch of {call.batch_size}"


def guessed_subprocess(call: Call) -> str:
    return "may be another call's subprocess" if call.matched_by == GUESSED else ""


def ended_by_person(call: Call) -> str:
    return "ended with x" if call.ended_by_person else ""


def error_text(call: Call) -> str:
    return 'result begins with "Error:"' if call.state == DONE and begins_with_error(call.result) else ""


def truncation(call: Call) -> str:
    return "cut short" if call.request and call.request.truncated else ""


def telling_frame(stack: Stack) -> StackFrame | None:
    """The innermost frame of the user's own code, or else the innermost of all."""
    frames = [frame for frame in stack.frames if frame.user] or stack.frames
    return frames[-1] if frames else None


def subprocess_label(process: Subprocess) -> str:
    """`make (pid 12)`. Of a script of several commands, it is not known which one runs."""
    command = process.command[preamble.end() :] if (preamble := _PREAMBLE.match(process.command)) else process.command
    words = command.split() or ["a subprocess"]
    is_script = _SEPARATOR.search(_QUOTED.sub("", command))
    program = "a shell script" if is_script else words[0].strip("'\"").rpartition("/")[2]
    return f"{cut_at_word(program, 40)} (pid {process.pid})"


class Notes:
    """The notes on a run's calls at one moment."""

    def __init__(self, run: Run, now: float | None) -> None:
        self._run, self._now = run, now
        self.waiting: set[str] = set()
        """The calls that wait for a person, themselves or through a child."""
        for question in run.questions.values():
            if call := run.calls.get(question.call or ""):
                self.waiting.update(waiter.id for waiter in (call, *run.ancestors(call)))

    def on(self, call: Call) -> list[str]:
        silent_s = self.silent_for(call)
        silence = "" if silent_s is None else f"silent {int(silent_s)} s{_stuck_at(call)}"
        notes = (ended_by_person, repetition, error_text, truncation, guessed_subprocess, inference)
        return list(filter(None, (silence, *(note(call) for note in notes))))

    def silent_for(self, call: Call) -> float | None:
        """The seconds since a call's last sign of life, once they are worth a note.

        An interrupted call keeps the silence that it had when the run ended: that is why it was stuck. Nothing is
        expected of an inferred call without a subprocess, or of a request before its first token.
        """
        now = self._now if call.state == RUNNING else call.ended if call.state == INTERRUPTED else None
        if now is None or call.last_active is None or now - call.last_active < SILENT_AFTER_S:
            return None
        is_unseen = call.inferred and not call.subprocesses
        if is_unseen or call.id in self.waiting or (call.request and call.request.phase == WAITING):
            return None
        silent_s = now - max(call.last_active, self._children_active.get(call.id, call.last_active))
        return silent_s if silent_s >= SILENT_AFTER_S else None

    @cached_property
    def _children_active(self) -> dict[str, float]:
        """By call, when one of its running descendants was last active. A running request is active throughout."""
        latest: dict[str, float] = {}
        for key in reversed(self._run.running):  # Children before their parents.
            call = self._run.calls[key]
            active = self._now if call.request else call.last_active
            if call.parent is not None and active is not None:
                latest[call.parent] = max(active, latest.get(key, active), latest.get(call.parent, active))
        return latest


def _stuck_at(call: Call) -> str:
    if call.subprocesses:
        return f", waiting for {subprocess_label(call.subprocesses[-1])}"
    stack = call.stack
    if stack is None or (stack.taken or 0.0) < (call.last_active or 0.0):  # The call has moved on since.
        return ""
    if (frame := telling_frame(stack)) is None:
        return ""
    line = "" if frame.line is None else f":{frame.line}"
    return f" in {frame.file.rpartition('/')[2]}{line} {frame.function}".rstrip()
