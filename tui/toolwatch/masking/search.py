"""Searching one text for secrets: by their shape, by a name or an option before them, and by their known values."""

from collections.abc import Iterable

from toolwatch.masking import assignments, options, shapes
from toolwatch.masking.known import KnownSecrets
from toolwatch.values.credentials import Span, looks_like_credential
from toolwatch.values.json_data import MASK


def search(text: str, known: KnownSecrets, *, learn: bool = True, more_follows: bool = False) -> tuple[list[Span], int]:
    """The secrets in a text, in no order, and where one may have begun that the text which follows would complete.

    With `learn`, each secret that the text gives away is added to `known`, if it looks like a credential.
    """
    spans, unfinished = shapes.find(text), len(text)
    candidates = assignments.find(text)
    if "-" in text:
        candidates += options.find(text)
    for (start, end), is_secret in candidates:
        if is_secret:
            spans.append((start, end))
        if end == len(text):
            unfinished = min(unfinished, start)
    for start, end in spans if learn else ():
        if looks_like_credential(secret := text[start:end]) and "…" not in secret:
            known.add(secret)
    if more_follows and (start := shapes.unfinished_from(text)) < unfinished:
        unfinished = start
    if not known.count:
        return spans, unfinished
    known_spans, start = known.find(text, more_follows)
    return spans + known_spans, start if start < unfinished else unfinished


def with_masks(text: str, spans: Iterable[Span], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]`, with one mask for each run of spans that overlap."""
    end = len(text) if end is None else end
    pieces: list[str] = []
    for low, high in sorted(spans):
        if max(low, start) >= min(high, end):
            continue
        if low > start or not pieces:
            pieces += text[start:low], MASK
        start = high
    return "".join(pieces) + text[start:end]
