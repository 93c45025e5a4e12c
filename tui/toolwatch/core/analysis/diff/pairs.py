"""Pairing the conversations of two runs by their task, in whatever order they came."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from toolwatch.core.analysis.conversations import ConversationRow, conversations
from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.run import Run
from toolwatch.values.json_data import canonical_json

_LEAST_LIKENESS = 0.3
_MOST_CANDIDATES = 20
_WORD = re.compile(r"\w+|\S")


@dataclass(eq=False, slots=True)
class Transcript:
    """One conversation, with its requests in order. A retry repeats its first attempt, but has a reply of its own."""

    row: ConversationRow
    requests: list[Call] = field(default_factory=list)

    @property
    def sent(self) -> list[tuple[Call, Request]]:
        return [(call, call.request) for call in self.requests if call.request]

    @property
    def task(self) -> tuple[str | None, str | None]:
        return self.row.totals.title, self.row.totals.question

    @property
    def system(self) -> str | None:
        return next((call.request.system for call in self.requests if call.request), None)

    @property
    def course(self) -> str:
        """What the model did."""
        asked = [one[1:3] for call in self.requests if call.request for one in call.request.asked]
        return canonical_json([asked, self.row.answer])

    @property
    def words(self) -> list[str]:
        return _WORD.findall(" ".join(filter(None, dict.fromkeys(self.task))))


class Pair(NamedTuple):
    """A side is `None` where only the other run has the conversation."""

    a: Transcript | None
    b: Transcript | None


_SAME_TASK: tuple[Callable[[Transcript], Hashable], ...] = (
    lambda it: (it.task, it.row.totals.group, it.system, it.course),
    lambda it: (it.task, it.row.totals.group, it.system),
    lambda it: (it.task, it.row.totals.group, it.course),
    lambda it: (it.task, it.row.totals.group),
    lambda it: (it.task, it.system, it.course),
    lambda it: (it.task, it.system),
    lambda it: it.task,
)
"""The strictest first, so that among conversations with the same task, the most similar are paired."""


def pair_conversations(a: Run, b: Run) -> list[Pair]:
    """In the order of B, and then those that only A has."""
    in_a, in_b = _transcripts(a), _transcripts(b)
    pairing = _Pairing(in_a, in_b)
    for key in _SAME_TASK:
        pairing.by(key)
    # The tasks that are left were edited. Often they share a template, and the edit is in that.
    template = _words_of_all(pairing.left_a) | _words_of_all(pairing.left_b)
    pairing.by(lambda it: tuple(word for word in it.words if word not in template) or it)
    if len(a.groups) > 1:
        pairing.by(lambda it: it.row.totals.group or it)
    pairing.by_likeness()
    if len(pairing.left_a) == len(pairing.left_b) == 1:
        pairing.by(lambda it: None)
    return [*(Pair(pairing.partners.get(it), it) for it in in_b), *(Pair(it, None) for it in pairing.left_a)]


def _transcripts(run: Run) -> list[Transcript]:
    by_id = {row.totals.id: Transcript(row) for row in conversations(run)}
    for call in run.calls.values():
        if call.request and call.conversation in by_id:
            by_id[call.conversation].requests.append(call)
    return list(by_id.values())


def _words_of_all(transcripts: list[Transcript]) -> set[str]:
    return set.intersection(*(set(it.words) for it in transcripts)) if len(transcripts) > 1 else set()


@dataclass(slots=True)
class _Pairing:
    left_a: list[Transcript]
    left_b: list[Transcript]
    partners: dict[Transcript, Transcript] = field(default_factory=dict)
    """From a conversation of B to that of A."""

    def by(self, key: Callable[[Transcript], Hashable]) -> None:
        waiting: defaultdict[Hashable, deque[Transcript]] = defaultdict(deque)
        for a in self.left_a:
            waiting[key(a)].append(a)
        self._take([(alike.popleft(), b) for b in self.left_b if (alike := waiting.get(key(b)))])

    def by_likeness(self) -> None:
        """Each is compared only with a few that share its rarest words, so the work grows with their number."""
        words = {it: set(it.words) for it in (*self.left_a, *self.left_b)}
        having: defaultdict[str, list[Transcript]] = defaultdict(list)
        for a in self.left_a:
            for word in words[a]:
                having[word].append(a)
        scored = []
        for b in self.left_b:
            candidates: dict[Transcript, None] = {}
            for word in sorted(words[b] & having.keys(), key=lambda word: (len(having[word]), word)):
                candidates |= dict.fromkeys(having[word][: _MOST_CANDIDATES - len(candidates)])
            scored += [(len(words[a] & words[b]) / len(words[a] | words[b]), a, b) for a in candidates]
        scored.sort(key=lambda entry: -entry[0])
        self._take([(a, b) for likeness, a, b in scored if likeness >= _LEAST_LIKENESS])

    def _take(self, pairs: list[tuple[Transcript, Transcript]]) -> None:
        taken: set[Transcript] = set()
        for a, b in pairs:
            if a not in taken and b not in taken:
                taken |= {a, b}
                self.partners[b] = a
        self.left_a, self.left_b = ([it for it in left if it not in taken] for left in (self.left_a, self.left_b))
