"""Tokens, cost and time, under our names and added up over a file."""

from collections import Counter

from toolwatch.protocol.events import payload
from toolwatch.sources.formats.numbers import number

FieldNames = dict[str, tuple[str, ...]]
"""For each of our figures, the agent's fields that add up to it."""

ANTHROPIC_TOKENS: FieldNames = {
    "input_tokens": ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    "cached_tokens": ("cache_read_input_tokens",),
    "output_tokens": ("output_tokens",),
}
CODEX_TOKENS: FieldNames = {
    "input_tokens": ("input_tokens",),
    "cached_tokens": ("cached_input_tokens",),
    "cache_write_tokens": ("cache_write_input_tokens",),
    "output_tokens": ("output_tokens",),
}


def figures(names: FieldNames, *sources: object) -> dict[str, float]:
    """Our figures, summed over `sources`. One that no source gives is left out."""
    sums: dict[str, float] = {}
    for source in map(payload, sources):
        for ours, fields in names.items():
            for field in fields:
                value = source.get(field)
                if type(value) is int or (value is not None and (value := number(value)) is not None):
                    sums[ours] = sums.get(ours, 0) + value
    return sums


class Totals:
    """The figures of all the turns and sessions in a file."""

    def __init__(self) -> None:
        self._sums: Counter[str] = Counter()
        self._reported: dict[str, dict[str, float]] = {}

    def add(self, spent: dict[str, float]) -> None:
        self._sums.update(spent)

    def restate(self, session: str, so_far: dict[str, float]) -> None:
        """Take a session's running totals. If one went down, the count began again; a crash reports zeros."""
        before = self._reported.get(session, {})
        if before and not any(so_far.values()):
            return
        self.add(increase(before, so_far) or so_far)
        self._reported[session] = so_far

    def sums(self) -> dict[str, float]:
        return {name: round(total, 9) for name, total in self._sums.items()}


def increase(before: dict[str, float], after: dict[str, float]) -> dict[str, float] | None:
    """How much running totals have grown, or `None` if one of them went down."""
    grown = {name: value - before.get(name, 0) for name, value in after.items()}
    return None if any(value < 0 for value in grown.values()) else grown
