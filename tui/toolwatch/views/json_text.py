"""Recognising JSON in a text, which is how most tools return their data."""

import json
from typing import Any


def json_in(text: str) -> Any:
    """The object or array that `text` is, or `None`."""
    if text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
