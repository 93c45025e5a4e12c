"""JSON without the module `json`, which is slow to import and which a module of the program's own may hide."""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _ScannerSettings:
    strict, object_hook, object_pairs_hook = True, None, None
    parse_int, parse_float, parse_constant = int, float, float


_encode = _json.make_encoder(None, repr, _json.encode_basestring_ascii, None, ":", ",", False, True, True)
_scan = _json.make_scanner(_ScannerSettings)  # type: ignore[arg-type]


def to_json(value: object) -> str:
    """One line of ASCII."""
    return "".join(_encode(value, 0))


def from_json(text: str) -> Any:
    return _scan(text, 0)[0]
