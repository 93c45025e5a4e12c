"""A model that keeps making calls which it has made before, and gets nothing new."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from toolwatch.core.analysis.findings.finding import Answered, Finding, numbers, wasted_whole
from toolwatch.core.model.call import Fingerprint
from toolwatch.core.model.fingerprints import fingerprints
from toolwatch.core.model.run import Run
from toolwatch.values.text import cut_at_word, one_line

_LEAST_REPEATS = 3
_QUOTED_CHARS = 60
_WAITING_TOOL = re.compile(r"wait|sleep|poll|status|progress|output|stdin", re.IGNORECASE)
_WAITING_RESULT = re.compile(
    r"pending|running|queued|waiting|processing|building|starting|progress|not (yet|ready|done|finished)", re.IGNORECASE
)


class _ModelTurn(NamedTuple):
    answer: Answered
    calls: tuple[Fingerprint, ...]


def find(run: Run, answered: Sequence[Answered]) -> Iterator[Finding]:
    conversations: defaultdict[str | None, list[_ModelTurn]] = defaultdict(list)
    for answer in answered:
        conversations[answer.request.conversation].append(_ModelTurn(answer, fingerprints(run, answer.request)))
    for turns in conversations.values():
        if len(turns) > _LEAST_REPEATS:
            yield from _loops(turns, run.over)


def _loops(turns: list[_ModelTurn], is_over: bool) -> Iterator[Finding]:
    """Polling does not count as a loop if its result changes later, or if the run is not over and it still could."""
    final = {call.call: call.outcome for turn in turns for call in turn.calls}
    for streak in _streaks(turns):
        counts = Counter(call for turn in streak for call in dict.fromkeys(turn.calls))
        most, repeats = counts.most_common(1)[0]
        if repeats < _LEAST_REPEATS or any(final[call.call] != call.outcome for call in counts):
            continue
        if any(map(_is_waiting, counts)) and not (is_over and _never_got_further(streak, turns)):
            continue
        requests, outcome = [turn.answer for turn in streak], "error" if most.failed else "result"
        others = list(dict.fromkeys(call.tool for call in counts if call.tool != most.tool))
        text = (
            f"{most.tool} was called {repeats + 1} times with the same arguments and the same {outcome}"
            f"{f', in turn with {others[0]}' if others else ''} (repeated in {numbers(requests)}): "
            f"{cut_at_word(one_line(most.opening), _QUOTED_CHARS)}"
        )
        yield wasted_whole("loop", text, requests)


def _streaks(turns: list[_ModelTurn]) -> Iterator[list[_ModelTurn]]:
    """The turns in a row whose calls had all been made before, with the same results."""
    seen: set[Fingerprint] = set()
    streak: list[_ModelTurn] = []
    for turn in turns:
        if turn.calls and seen.issuperset(turn.calls):
            streak.append(turn)
            continue
        if streak:
            yield streak
        streak = []
        seen.update(turn.calls)
        if not turn.answer.request.asked:  # The model has answered, and whatever follows is a new task.
            seen.clear()
    if streak:
        yield streak


def _is_waiting(call: Fingerprint) -> bool:
    return bool(_WAITING_RESULT.search(call.opening) or (not call.failed and _WAITING_TOOL.search(call.tool)))


def _never_got_further(streak: list[_ModelTurn], turns: list[_ModelTurn]) -> bool:
    """Whether the conversation ended with the streak, or with the one request after it."""
    return any(streak[-1] is turn for turn in turns[-2:])
