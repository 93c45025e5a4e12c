"""A watched program asks, and waits; a person answers in the viewer."""

from __future__ import annotations

import itertools
from _thread import allocate_lock, get_ident

from toolwatch.probe.calls.context import running_call
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.controls import YES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Literal

    Kind = Literal["text", "secret", "confirm"]

_WAKE_S = 0.1


class _Mailbox:
    def __init__(self) -> None:
        self.answer: str | None = None
        self.empty = allocate_lock()
        self.empty.acquire()


class Questions:
    """The open questions of this process. An answer goes to the asker alone: no event carries it."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        self._waiting: dict[str, _Mailbox] = {}

    @property
    def viewer_answers(self) -> bool:
        return viewer.has_keyboard

    def ask(self, text: str, kind: Kind = "text", read: Callable[[], str | None] | None = None) -> str | None:
        """Show that a person is asked, and block for the answer: from `read` if given, else from the viewer.

        `None` is the end of input. A `confirm` question is approved only by `YES`.
        """
        key, call, link = f"question_{next(self._numbers)}", running_call(), viewer.link
        if link is None:
            return read() if read else None
        mailbox = self._waiting[key] = _Mailbox()
        link.send_question(key, kind, text, call.id if call else None, get_ident())
        try:
            if read:
                mailbox.answer = read()
            else:
                # A call that has timed out or been cancelled takes its question with it.
                while not mailbox.empty.acquire(timeout=_WAKE_S) and viewer.link and not (call and call.ended):
                    pass
            if kind == "secret" and mailbox.answer:
                link.send_secret(mailbox.answer)
            return mailbox.answer
        finally:
            self._waiting.pop(key, None)
            link.send_answered(key, mailbox.answer == YES if kind == "confirm" else mailbox.answer is not None)

    def answer(self, key: str, answer: str | None) -> None:
        if mailbox := self._waiting.pop(key, None):
            mailbox.answer = answer
            mailbox.empty.release()


questions = Questions()
