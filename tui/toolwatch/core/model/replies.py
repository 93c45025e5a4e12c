"""The conversation: what models wrote and what the user asked.

A reply can arrive twice: from the HTTP request that carried it, and from the framework that received it, in either
order. Both are kept, and `Replies.visible` shows them as one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import NamedTuple

from toolwatch.values.text import keep_ends, plain

_MOST_REPLIES = 400
_RECENT_CHARS = 2_048
_COMPARED_CHARS = 200
_LOOK_BACK = 32


class StreamedText(NamedTuple):
    """Text that grows by small pieces. They collect in `recent`, so that adding one does not copy the whole."""

    settled: str = ""
    recent: str = ""
    written: int = 0
    """The characters added so far, held or not."""

    def __str__(self) -> str:
        return self.settled + self.recent

    def plus(self, piece: str, limit: int) -> "StreamedText":
        """Past about `limit` characters, the middle is dropped."""
        settled, recent, written = self
        recent += piece
        if len(recent) > _RECENT_CHARS or len(recent) > limit:
            settled, recent = keep_ends(settled + recent, limit), ""
        return StreamedText(settled, recent, written + len(piece))

    def head(self, chars: int) -> str:
        return (self.settled[:chars] + self.recent[:chars])[:chars]

    def tail(self, chars: int) -> str:
        return (self.settled[-chars:] + self.recent[-chars:])[-chars:]

    @property
    def size(self) -> int:
        return self.settled.__sizeof__() + self.recent.__sizeof__()


class Reply(NamedTuple):
    """A model's text, or the user's."""

    streamed: StreamedText
    key: int
    """The key stays the same while the reply grows."""
    agent: str | None = None
    reasoning: bool = False
    parent: str | None = None
    """The tool call that it was written in, if it is a sub-agent's."""
    request: str | None = None
    """The request that carried it. `None` if a framework reported it, or if it is the user's."""
    user: bool = False
    open: bool = True
    unfinished: bool = False
    """Its request failed or was interrupted, so it is only the beginning of a text."""

    @property
    def text(self) -> str:
        """Raw: a control code may be split between two of its pieces."""
        return str(self.streamed)

    @property
    def nested(self) -> bool:
        return self.parent is not None


ReplyAuthor = tuple[str | None, str | None, str | None]
"""Who is writing: the request, the agent and the parent call. Sub-agents of one name differ in their parent."""


@dataclass(slots=True)
class Replies:
    """The latest replies. Only the fold changes them, after copying them."""

    held: dict[int, Reply] = field(default_factory=dict)
    writing: dict[ReplyAuthor, int] = field(default_factory=dict)
    """The key of each author's open reply."""
    count: int = 0
    size: int = 0
    before_call: int = 0
    """How many replies had begun when the model last asked for a tool."""

    def copy(self) -> "Replies":
        return replace(self, held=self.held.copy(), writing=self.writing.copy())

    def write(self, author: ReplyAuthor, piece: str, reasoning: bool, max_chars: int) -> None:
        request, agent, parent = author
        reply = self.held.get(self.writing.get(author, -1))
        if reply is None or reply.reasoning != reasoning:
            self.close(author)
            reply = self._add(Reply(StreamedText(), self.count, agent, reasoning, parent, request))
            self.writing[author] = reply.key
        streamed = reply.streamed.plus(piece, max_chars)
        self.size += streamed.size - reply.streamed.size
        self.held[reply.key] = Reply(streamed, reply.key, agent, reasoning, parent, request)

    def add_user_message(self, text: str, max_chars: int) -> None:
        self.close_reported(None, None)
        self._add(Reply(StreamedText().plus(text, max_chars), self.count, user=True, open=False))

    def close(self, author: ReplyAuthor) -> None:
        if reply := self.held.get(self.writing.pop(author, -1)):
            self.held[reply.key] = reply._replace(open=False)

    def close_reported(self, agent: str | None, parent: str | None) -> None:
        """End a framework's reply. An end that names no agent, or no parent, fits any unless one fits exactly."""
        authors = [author for author in self.writing if author[0] is None and agent in (None, author[1])]
        same_parent = [author for author in authors if author[2] == parent]
        for author in same_parent or (authors if parent is None else []):
            self.close(author)

    def discard(self, request: str) -> None:
        for reply in [reply for reply in self.held.values() if reply.request == request]:
            self._remove(reply)

    def mark_unfinished(self, request: str) -> None:
        """Mark the text of a request that broke off, and the copy of it that a framework is passing on."""
        carried = [_ends_of(reply) for reply in self.held.values() if reply.request == request]
        reported = [_ends_of(self.held[key]) for author, key in self.writing.items() if author[0] is None]
        copies = [copy for copy in reported if any(_same_text(ends, copy) for ends in carried)]
        for ends in carried + copies:
            self.held[ends.reply.key] = ends.reply._replace(unfinished=True)

    def mark_call(self) -> None:
        self.before_call = self.count

    def trim(self, max_bytes: int) -> None:
        """Drop the oldest replies until the rest fit. The newest always stays."""
        while len(self.held) > _MOST_REPLIES or (self.size > max_bytes and len(self.held) > 1):
            self._remove(next(iter(self.held.values())))

    def visible(self) -> tuple[Reply, ...]:
        """Each text once. A pair takes the place of whichever came first, and the framework's agent and parent."""
        shown: dict[int, Reply] = {}
        unpaired: dict[bool, list[_Ends]] = {True: [], False: []}  # By whether a request carried it.
        for reply in self.held.values():
            shown[reply.key] = reply
            ends = _ends_of(reply)
            if reply.user or not (ends.head and ends.tail):
                continue
            others = unpaired[reply.request is None]
            for back, first in enumerate(islice(reversed(others), _LOOK_BACK), 1):
                if _same_text(first, ends):
                    del others[-back], shown[reply.key]
                    shown[first.reply.key] = _merged(first.reply, reply)
                    break
            else:
                unpaired[reply.request is not None].append(ends)
        return tuple(shown.values())

    def answer(self, stopped: bool) -> str | None:
        """A framework knows its agent's answer. Without one, it is the last top-level text that did not break off.

        In a run that `stopped`, what the model wrote before its last tool call was only on the way to an answer.
        """
        reported = (reply for reply in reversed(self.held.values()) if reply.request is None)
        replies: Iterator[Reply] = chain(reported, reversed(self.visible()))
        if stopped:
            on_the_way = self.held.keys() - {reply.key for reply in self.visible() if reply.key >= self.before_call}
            replies = (reply for reply in replies if reply.key not in on_the_way)
        for reply in replies:
            if reply.reasoning or reply.nested or reply.user or reply.unfinished:
                continue
            if text := plain(reply.text).strip():
                return text
        return None

    def _add(self, reply: Reply) -> Reply:
        self.held[reply.key] = reply
        self.count += 1
        self.size += reply.streamed.size
        return reply

    def _remove(self, reply: Reply) -> None:
        self.size -= self.held.pop(reply.key).streamed.size
        author = (reply.request, reply.agent, reply.parent)
        if self.writing.get(author) == reply.key:
            del self.writing[author]


class _Ends(NamedTuple):
    """How a reply begins and ends, without the white space that frameworks strip or add."""

    reply: Reply
    head: str
    tail: str


def _ends_of(reply: Reply) -> _Ends:
    head, tail = reply.streamed.head(_COMPARED_CHARS), reply.streamed.tail(_COMPARED_CHARS)
    return _Ends(reply, "".join(head.split()), "".join(tail.split()))


def _same_text(first: _Ends, second: _Ends) -> bool:
    if first.reply.reasoning != second.reply.reasoning:
        return False
    begin_alike = first.head.startswith(second.head) or second.head.startswith(first.head)
    if first.reply.open or second.reply.open:  # One may lag behind the other.
        return begin_alike
    end_alike = first.tail.endswith(second.tail) or second.tail.endswith(first.tail)
    # A framework may report only the end of the text, such as what follows "Final Answer:".
    reported, carried = (first.reply, second.reply) if first.reply.request is None else (second.reply, first.reply)
    return end_alike and (begin_alike or reported.streamed.written < carried.streamed.written)


def _merged(first: Reply, second: Reply) -> Reply:
    reported, carried = (first, second) if first.request is None else (second, first)
    longer = max(reported.streamed, carried.streamed, key=lambda streamed: streamed.written)
    return reported._replace(streamed=longer, key=first.key, agent=reported.agent or carried.agent)
