"""A watched program asks, and waits; a person answers in the viewer."""

import itertools
from collections.abc import Callable
from queue import SimpleQueue
from typing import Literal

from toolwatch.core.events import StreamEvent, StreamEventType
from toolwatch.probe.calls import current_call
from toolwatch.probe.viewer import viewer
from toolwatch.probe.waiting import next_from

Kind = Literal["text", "secret", "confirm"]
YES = "yes"


class Questions:
    """The open questions of this process. An answer goes to the asker alone: no event carries it."""

    def __init__(self) -> None:
        self.viewer_answers = False
        """Whether the viewer holds the keyboard. If not, a program asks on its own standard input."""
        self._numbers = itertools.count(1)
        self._waiting: dict[str, SimpleQueue[str | None]] = {}

    def ask(self, text: str, kind: Kind = "text", read: Callable[[], str | None] | None = None) -> str | None:
        """Show that a person is asked, and block for the answer: from `read` if given, else from the viewer.

        `None` is the end of input. A `confirm` question is approved only by `YES`.
        """
        key = f"question_{next(self._numbers)}"
        call = current_call()
        about = {"approval_id": key, "call_id": call.id if call else None, "kind": kind}
        mailbox = self._waiting[key] = SimpleQueue()
        answer = None
        viewer.send(StreamEvent(StreamEventType.APPROVAL_REQUEST, content=text, metadata=about))
        try:
            # A call that has timed out or been cancelled takes its question with it.
            answer = read() if read else next_from(mailbox, unless=lambda: bool(call and call.ended))
            return answer
        finally:
            del self._waiting[key]
            approved = answer == YES if kind == "confirm" else answer is not None
            viewer.send(StreamEvent(StreamEventType.APPROVAL_RESULT, metadata={**about, "approved": approved}))

    def answer(self, key: str, answer: str | None) -> None:
        if mailbox := self._waiting.get(key):
            mailbox.put(answer)

    def dismiss_all(self) -> None:
        """End every wait as the end of input would."""
        for key in list(self._waiting):
            self.answer(key, None)


questions = Questions()
