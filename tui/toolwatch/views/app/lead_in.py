"""What a program printed before it asked: a menu, or its reply to the last answer."""

from toolwatch.core.run import Question, Run

_MOST_LINES = 200


class LeadIns:
    def __init__(self) -> None:
        self._read: dict[str | None, int] = {}
        """For each call, and the console, how many lines it had printed at its last question."""
        self._last = ("", "")

    def before(self, question: Question, run: Run) -> str:
        """The asker's lines since its last question, without this one's own."""
        if question.id != self._last[0]:
            call = run.calls.get(question.call or "")
            output = call.output if call else run.console
            lines = output.plain_lines(last=min(output.total - self._read.get(question.call, 0), _MOST_LINES))
            if lines and lines[-1] == question.text:
                lines.pop()
            self._read[question.call], self._last = output.total, (question.id, "\n".join(lines).strip("\n"))
        return self._last[1]
