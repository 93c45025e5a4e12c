"""Masking text that arrives in pieces, where a secret may lie across two: a call's output, and a streamed reply."""

from typing import NamedTuple

from toolwatch.masking import shapes
from toolwatch.masking.known import KnownSecrets
from toolwatch.masking.search import search, with_masks
from toolwatch.protocol.events import StreamEvent, metadata_of
from toolwatch.protocol.payloads import OutputMetadata
from toolwatch.values.credentials import LONGEST_SECRET, looks_generated
from toolwatch.values.text import uncoloured

_CONTEXT_CHARS = 80  # Enough for a secret's name or command, which may have come in an earlier piece than its value.


class OutputTail(NamedTuple):
    """The unmasked end of a call's output, where the next piece may continue a secret."""

    text: str = ""
    may_be_whole: bool = False
    """`emit_tool_progress` sends lines with no line break, so the next piece may as well be a new line."""


class ReplyTail(NamedTuple):
    """The unmasked end of a reply that is being streamed."""

    sent: str = ""
    held: str = ""


def mask_output(
    piece: str, tail: OutputTail | None, known: KnownSecrets, event: StreamEvent
) -> tuple[str, OutputTail | None]:
    """Output is never held back, since a line may be a call's last for a long time."""
    text = plain = uncoloured(piece)
    before = ""
    if tail and (not tail.may_be_whole or looks_generated(plain[:64].partition(" ")[0])):
        before, text = tail.text, tail.text + plain
    last = text[-1:]
    is_open = last not in "\r\n"
    spans, unfinished = search(text, known, more_follows=is_open)
    if before and before[-1].isalnum():  # The piece may instead begin a line, and a key of its own.
        spans += ((start + len(before), end + len(before)) for start, end in search(plain, known)[0])
    tail = None
    if "-----" in text and shapes.ends_inside_private_key(text):
        tail = OutputTail(shapes.PEM_BEGIN + "\n")
    elif last == "\r":  # A line that is still being written. Its next version repeats it.
        _, start = known.find(text[:-1], more_follows=True)
        if metadata_of(event, OutputMetadata).get("printed") and len(text[start:-1]) >= 4:
            spans.append((start, len(text) - 1))
    elif 0 < len(text) - unfinished <= LONGEST_SECRET or (is_open and shapes.ends_inside_prefix(text)):
        ends_in_secret = any(end == len(text) for _, end in spans) and known.find(text, True)[1] == len(text)
        may_be_whole = ends_in_secret and not metadata_of(event, OutputMetadata).get("stream")
        tail = OutputTail(text[max(unfinished - _CONTEXT_CHARS, 0) :], may_be_whole)
    return with_masks(text, spans, len(before)) if spans else piece, tail


def mask_delta(delta: str, tail: ReplyTail, known: KnownSecrets) -> tuple[str, ReplyTail]:
    """What can be sent on now. An end that may be the beginning of a secret is held back for the next delta."""
    text, sent = f"{tail.sent}{tail.held}{delta}", len(tail.sent)
    spans, end = search(text, known, learn=False, more_follows=True)
    for low, high in sorted(spans, reverse=True):
        if low < end < high:
            end = low
    end = len(text) if len(text) - end > LONGEST_SECRET else max(end, sent)
    return with_masks(text, spans, sent, end), ReplyTail(text[max(end - _CONTEXT_CHARS, 0) : end], text[end:])


def mask_held(tail: ReplyTail, known: KnownSecrets) -> str:
    """What was held back, now that its reply has ended."""
    text = tail.sent + tail.held
    return with_masks(text, search(text, known)[0], len(tail.sent))
