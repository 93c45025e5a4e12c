"""The values of secret arguments, which errors and logs like to repeat."""

import functools
from collections import deque
from collections.abc import Collection, Iterable
from typing import Any

from toolwatch.core.values import MASK

_MIN_CHARS = 8  # A shorter value would also match ordinary words.

recent: deque[str] = deque(maxlen=100)
"""For the console and the error that ends the program, which may repeat a call's."""


def worth_scrubbing(values: Iterable[str]) -> list[str]:
    secrets = [value for value in values if len(value) >= _MIN_CHARS]
    if secrets:
        recent.extend(set(secrets) - set(recent))
    return secrets


def scrubbed(data: Any, secrets: Collection[str]) -> Any:
    """JSON data with each of `secrets` masked."""
    if not secrets:
        return data
    if isinstance(data, str):
        return functools.reduce(lambda text, secret: text.replace(secret, MASK), secrets, data)
    if isinstance(data, dict):
        return {key: scrubbed(item, secrets) for key, item in data.items()}
    return [scrubbed(item, secrets) for item in data] if isinstance(data, list) else data
