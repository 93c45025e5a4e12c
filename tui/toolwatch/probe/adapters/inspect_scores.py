"""Whether a sample of an Inspect eval has passed."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_WRONG = {"P": "partly right", "I": "wrong", "N": "no answer"}
_QUOTED_CHARS = 60


class SampleVerdict(NamedTuple):
    outcome: str | None
    score: float | None = None
    error: str | None = None


def verdict_on(sample: Any) -> SampleVerdict:
    """Any grade but correct fails a sample. Otherwise its first score decides: 1 passes and 0 fails.

    Other numbers have no pass mark, and a later number may count anything, such as refusals.
    """
    if sample.error:
        cancelled = sample.error.message.startswith("CancelledError")
        return SampleVerdict("skipped") if cancelled else SampleVerdict("failed", None, sample.error.message)
    values = [(value, score) for score in (sample.scores or {}).values() for value in _single_values(score.value)]
    for value, score in values:
        if value in _WRONG:
            return SampleVerdict("failed", _GRADES[value], _explained(_WRONG[value], score, sample))
    number = _as_number(values[0][0]) if values else None
    if number == 0:
        return SampleVerdict("failed", number, _explained("wrong", values[0][1], sample))
    return SampleVerdict("passed" if number == 1 else None, number)


def _single_values(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping):
        yield from value.values()
    elif isinstance(value, list | tuple):
        yield from value
    else:
        yield value


def _as_number(value: Any) -> float | None:
    if isinstance(value, str):
        value = _GRADES.get(value, _WORDS.get(value.lower(), value))
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if math.isfinite(number) else None


def _explained(problem: str, score: Any, sample: Any) -> str:
    target = sample.target if isinstance(sample.target, str) else " or ".join(sample.target)
    facts = [f"answered {_quoted(score.answer)}"] if score.answer else []
    facts += [f"expected {_quoted(target)}"] if target else []
    if sample.limit:
        facts.insert(0, f"reached its {sample.limit.type} limit")
    return f"{problem}: {', '.join(facts)}" if facts else problem


def _quoted(text: str) -> str:
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= _QUOTED_CHARS else f'"{line[:_QUOTED_CHARS]}…"'
