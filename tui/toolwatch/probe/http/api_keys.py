"""The key that a model request is sent with. A provider's error may quote it, so the viewer must know to mask it."""

from collections.abc import Iterable

from toolwatch.values.credentials import looks_like_credential

Headers = Iterable[tuple[str | bytes, str | bytes]]
_NAME_ENDINGS = ("authorization", "api-key", "apikey", "subscription-key", "-token")


def keys_in(headers: Headers) -> list[str]:
    """A stand-in for a key, such as `ollama`, is left out. So is a signature, which has several words."""
    keys = []
    for name, value in headers:
        if _text(name).lower().endswith(_NAME_ENDINGS):
            words = _text(value).split()
            if len(words) in (1, 2) and looks_like_credential(words[-1]):  # The first of two is `Bearer` or its like.
                keys.append(words[-1])
    return keys


def _text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value if isinstance(value, str) else ""
