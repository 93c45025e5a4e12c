"""A program that reads lines: the conversation so far, the lines typed ahead, and the input's history.

It lives in the viewer alone. No event carries what a person types, so no recording does.
"""

import re
from collections import deque

from toolwatch.core.model.output import Output
from toolwatch.core.model.run import Question, Run
from toolwatch.values.text import one_line, uncoloured

END_OF_INPUT = None
_Line = tuple[str, str]
"""Safe text, and its tone."""
_MOST_LINES = 5_000
_WIDEST_LABEL = 32
_ASKS_YES_OR_NO = re.compile(r"\by[\])]?(es)?[\])]?\s*(/|,|or)\s*[\[(]?no?\b", re.IGNORECASE)


class ProgramChat:
    def __init__(self) -> None:
        self.question: Question | None = None
        """The read that the program is waiting in."""
        self.label = "›"
        """The text before the input: the program's latest prompt, if it is short."""
        self.typed_ahead: deque[str | None] = deque()
        self.history = InputHistory()
        self._lines: list[_Line] = []
        self._unfinished: list[_Line] = []
        self._lines_read: dict[str | None, int] = {None: 0}
        """For the console (`None`) and each call that has asked, how many of its lines are in the conversation."""
        self._answered_prompt = ""

    def follow(self, run: Run, question: Question | None) -> None:
        """Take in what the program has printed, and the read that it is now waiting in."""
        if question:
            self._lines_read.setdefault(question.call, 0)
        self._unfinished = []
        for call_id in list(self._lines_read):
            if call := run.calls.get(call_id or ""):
                self._read(call_id, call.output)
            elif call_id is None:
                self._read(None, run.console)
            else:
                del self._lines_read[call_id]
        if question and question != self.question:
            prompt = _prompt_lines(question)[-1].strip()
            self.label = prompt if 0 < len(prompt) <= _WIDEST_LABEL else "›"
            if self._lines and self._lines[-1][1] == "text" and uncoloured(self._lines[-1][0]).strip() == prompt:
                self._lines.pop()  # The prompt was printed too. It comes back with its answer.
        self.question = question

    @property
    def has_answer_ready(self) -> bool:
        """Whether a line typed ahead may feed the open read. One such as `Delete it? [y/N]` must be seen first."""
        return bool(self.question and self.typed_ahead and not _ASKS_YES_OR_NO.search(self.question.text))

    def note_answer(self, question: Question, answer: str | None) -> None:
        *above, prompt = _prompt_lines(question)
        self._lines += [(line, "text") for line in above]
        self._lines.append((f"{prompt.strip() or '›'} {_shown(answer)}", "key"))
        self.question, self._answered_prompt = None, prompt.strip()

    def lines(self) -> list[_Line]:
        """The conversation, then the open question unless the label says it all, then what waits to be sent."""
        asked = _prompt_lines(self.question) if self.question else []
        if asked and asked[-1].strip() in (self.label, ""):
            asked.pop()
        return [
            *self._lines,
            *self._unfinished,
            *((line, "warning") for line in asked),
            *((f"typed ahead › {_shown(line)}", "muted") for line in self.typed_ahead),
        ]

    def _read(self, key: str | None, output: Output) -> None:
        finished = output.total - output.open_ended  # A line that ends in a carriage return will be replaced.
        new = min(finished - self._lines_read[key], len(output) - output.open_ended, _MOST_LINES)
        end = len(output) - output.open_ended
        for index in range(end - new, end):
            line = output[index]
            if not (self._answered_prompt and uncoloured(line).strip() == self._answered_prompt):
                self._lines.append((line, "text"))
            self._answered_prompt = ""
        self._lines_read[key] = finished
        if output.open_ended:
            self._unfinished.append((output[-1], "text"))
        if len(self._lines) > 2 * _MOST_LINES:
            del self._lines[:-_MOST_LINES]


class InputHistory:
    """The lines entered so far, for the arrow keys."""

    def __init__(self) -> None:
        self._entries: list[str] = []
        self._at = 0
        self._draft = ""

    def add(self, line: str) -> None:
        if line.strip() and self._entries[-1:] != [line]:
            self._entries.append(line)
        self._at = len(self._entries)

    def step(self, by: int, current: str) -> str:
        """An earlier or later entry. After the latest entry, returns the unsent line."""
        if self._at == len(self._entries):
            self._draft = current
        self._at = min(max(self._at + by, 0), len(self._entries))
        return self._entries[self._at] if self._at < len(self._entries) else self._draft


def _prompt_lines(question: Question) -> list[str]:
    return question.text.rstrip().split("\n")


def _shown(answer: str | None) -> str:
    return "(end of input)" if answer is END_OF_INPUT else one_line(answer)
