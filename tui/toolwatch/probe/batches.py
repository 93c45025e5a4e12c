"""A batch of records as one line of JSON: `[number, time sent, records]`.

Records that come in floods are made cheap to encode. A writer's pieces of text are joined. A run of progress records
becomes one record of columns, with its numbers packed as doubles, since writing a float in decimal costs more than
all the rest of a report.
"""

from __future__ import annotations

import _json
import _struct
from _operator import itemgetter
from itertools import groupby
from time import perf_counter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    Record = tuple[Any, ...]

_NO_FRACTION = float("nan")
# `json.dumps` without the module `json`, which is slow to import and which a program's own may hide.
_encode = _json.make_encoder(None, repr, _json.encode_basestring_ascii, None, ":", ",", False, True, True)


def batch_line(number: int, records: list[Record]) -> bytes:
    """It also begins with a line break, which ends a line that an interrupted send has left broken."""
    return f"\n{''.join(_encode((number, perf_counter(), list(_compacted(records))), 0))}\n".encode()


def progress_rows(columns: Sequence[Any]) -> Iterator[Record]:
    """The reverse, for the viewer: each report's call id, time, text, fraction and metadata."""
    call_ids, times, texts, fractions, metadata = columns
    known = [fraction if fraction == fraction else None for fraction in _unpacked(fractions)]
    return zip(call_ids, _unpacked(times), texts, known, metadata, strict=True)


def _compacted(records: list[Record]) -> Iterator[Record]:
    for kind, run in groupby(records, itemgetter(0)):
        if kind == "output":
            for writer, group in groupby(run, itemgetter(1)):
                pieces = list(group)
                yield kind, writer, pieces[-1][2], "".join(map(itemgetter(3), pieces))
        elif kind == "progress":
            _, call_ids, times, texts, fractions, metadata = zip(*run, strict=True)
            numbers = [_NO_FRACTION if fraction is None else fraction for fraction in fractions]
            yield kind, call_ids, _packed(times), texts, _packed(numbers), metadata
        else:
            yield from run


def _packed(numbers: Sequence[float]) -> str:
    return _struct.pack(f"{len(numbers)}d", *numbers).hex()


def _unpacked(text: str) -> Sequence[float]:
    return memoryview(bytes.fromhex(text)).cast("d")
