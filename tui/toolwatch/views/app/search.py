"""Finding calls by their name, arguments, output, result or error."""

from collections.abc import Set

from toolwatch.core.run import Call, Run
from toolwatch.core.text import uncoloured
from toolwatch.core.values import as_text


class Search:
    """Ignores case. A call is read again only when it has changed."""

    def __init__(self, query: str) -> None:
        self.query = query
        self._read: dict[str, tuple[Call, bool]] = {}
        self._run: Run | None = None
        self._matches: Set[str] = frozenset()

    def matches(self, run: Run) -> Set[str]:
        if run is not self._run:
            self._run, self._read = run, {key: self._look_at(call) for key, call in run.calls.items()}
            self._matches = {key for key, (_, found) in self._read.items() if found}
        return self._matches

    def _look_at(self, call: Call) -> tuple[Call, bool]:
        known = self._read.get(call.id)
        if known and known[0] is call:
            return known
        parts = (call.name, call.agent, *_leaves(call.arguments), *_leaves(call.result), call.error, call.traceback)
        text = "\n".join([*filter(None, parts), *call.output])
        return call, self.query.lower() in uncoloured(text).lower()


def _leaves(data: object) -> list[str]:
    """Keys and values as they were written, not as JSON would escape them."""
    if isinstance(data, dict):
        return [*data, *_leaves(list(data.values()))]
    if isinstance(data, list):
        return [leaf for item in data for leaf in _leaves(item)]
    return [] if data is None else [as_text(data)]
