"""A turn lasts from a model request until the next request of the same conversation. Its tools run in that time."""

from collections.abc import Callable
from contextvars import ContextVar

from toolwatch.forks import in_forked_children
from toolwatch.probe.calls.context import running_call
from toolwatch.probe.calls.groups import current_agent, current_group
from toolwatch.probe.turns.asked import Asked, asked_in

_MAX_OPEN_TURNS = 500
_MAX_REPLY_BYTES = 32 * 2**20

_open: dict["Turn", None] = {}
_latest: ContextVar["Turn | None"] = ContextVar("toolwatch_turn", default=None)
request_listeners: list[Callable[["Turn", bytes], None]] = []
"""Each is called in the requesting thread as a turn begins, with the body of its request."""


class Turn:
    """`Exchange` makes one for each request, and hands it the reply."""

    def __init__(self, exchange_id: str, api: str, body: bytes) -> None:
        self.exchange_id = exchange_id
        self.parent, self.group, self.agent = running_call(), current_group.get(), current_agent.get()
        self.taken: dict[int, object] = {}
        """The calls that are known to have started, by their places in `asked`."""
        self.on_close: list[Callable[[], None]] = []
        self._asked: list[Asked] = []
        self._reply: bytearray | None = None
        self._bytes_read = 0
        if api == "embeddings":  # This is no part of a conversation: a search tool may make it.
            return
        for earlier in open_turns():
            if earlier._is_followed_by(self, body):
                earlier.close()
        self._reply = bytearray()
        _open[self] = None
        _latest.set(self)
        for oldest in open_turns()[:-_MAX_OPEN_TURNS]:
            oldest.close()
        for listener in request_listeners:
            listener(self, body)

    @property
    def asked(self) -> list[Asked]:
        """The calls that the reply has asked for so far."""
        if (reply := self._reply) and (size := len(reply)) > self._bytes_read:
            try:
                self._asked = asked_in(bytes(reply))
            except (RecursionError, ValueError):  # It is nested too deeply, or holds a number that is too long.
                self._asked = []
            self._bytes_read = size
        return self._asked

    def receive(self, data: bytes) -> None:
        if (reply := self._reply) is not None and len(reply) < _MAX_REPLY_BYTES:
            reply += data

    def end_reply(self) -> None:
        if not self.asked:
            self.close()
        self._reply = None

    def close(self) -> None:
        _open.pop(self, None)
        self._reply = None
        for callback in self.on_close:
            callback()
        self.on_close = []

    def _is_followed_by(self, later: "Turn", body: bytes) -> bool:
        """A framework may make each request in a task of its own. Then only a call's id links the two."""
        if self.parent is not later.parent or self.group != later.group:
            return False
        if self is _latest.get():
            return True
        call_id = self._asked[-1].id if self._asked else None
        return call_id is not None and body.rfind(f'"{call_id}"'.encode(errors="replace")) >= 0


def open_turns() -> list[Turn]:
    """Those of every thread and task, oldest first. One whose reply is still coming may have asked for nothing."""
    return list(_open)


def current_turn() -> Turn | None:
    """The turn of this thread or task, if its reply has asked for calls and the next request has not begun."""
    turn = _latest.get()
    return turn if turn in _open and turn and turn.asked else None


in_forked_children(_open.clear)
