"""How far two texts or lists begin alike."""

from bisect import bisect_left
from collections.abc import Sequence


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    """The length of their common prefix. Comparing slices in a binary search is faster than a loop over the items."""
    places = range(min(len(first), len(second)))
    return bisect_left(places, True, key=lambda last: first[: last + 1] != second[: last + 1])
