"""Hashes that tell whether two calls had the same arguments and result, even after their values are dropped."""

from toolwatch.core.feed.details import DONE, ERROR
from toolwatch.core.model.call import Call, Fingerprint, Request
from toolwatch.core.model.run import Run
from toolwatch.values.json_data import canonical_json, was_cut

_COMPARED_LINES = 50
_OPENING_CHARS = 200


def fingerprints(run: Run, request: Request) -> tuple[Fingerprint, ...]:
    """One for each call that a reply asked for. There are none unless all are known to have ended."""
    if request.fingerprints:
        return request.fingerprints
    rows = [run.calls.get(asked.row or "") for asked in request.asked]
    ended = [row for row in rows if row and row.state in (DONE, ERROR)]
    return tuple(map(_fingerprint, ended)) if len(ended) == len(rows) else ()


def _fingerprint(call: Call) -> Fingerprint:
    arguments, result = canonical_json(call.arguments), canonical_json(call.error or call.result)
    # Values that were cut may differ in the part that is gone. So such a call never counts as a repeat.
    is_cut = call.trimmed or (("…" in arguments or "…" in result) and was_cut([call.arguments, call.result]))
    output = tuple(call.output.last(_COMPARED_LINES)) if call.error or not call.result else ()
    outcome = hash(call.id if is_cut else (call.state, result, output))
    return Fingerprint(call.name, hash((call.name, arguments)), outcome, call.state == ERROR, result[:_OPENING_CHARS])
