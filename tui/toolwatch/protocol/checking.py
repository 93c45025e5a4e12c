"""Events are checked once, where they enter, so that later code can trust their fields.

In a checked event each field is `None` or has its declared type, `tool_call` and `metadata` hold only JSON data, and
each key that `payloads.py` declares is absent, `None` or of the type given there. Text is still raw.
"""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, Required, get_args, get_origin, is_typeddict

from toolwatch.protocol import payloads
from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.values.json_data import as_fraction, as_number, as_text, portable, portable_arguments

_MAX_NUMBER = 1e12
_TYPES: dict[str, StreamEventType] = {kind.value: kind for kind in StreamEventType}


def checked(event: StreamEvent) -> StreamEvent | None:
    """A trustworthy form of any event, or `None` if its type is unknown. It never raises or changes `event`."""
    kind, time, content, error, agent = event.type, event.timestamp, event.content, event.error, event.agent_id
    known = kind if type(kind) is StreamEventType else _TYPES.get(type_of(event))
    if known is None:
        return None
    return StreamEvent(
        known,
        time if type(time) is float and -_MAX_NUMBER < time < _MAX_NUMBER else _number(time),
        content if content is None or type(content) is str else as_text(content),
        None if event.tool_call is None else _fields(event.tool_call),
        None if event.metadata is None else _fields(event.metadata),
        None if error is None else as_text(error),
        event.is_reasoning is not False and _flag(event.is_reasoning),
        None if agent is None else as_text(agent),
        None if event.session_id is None else as_text(event.session_id),
        None if event.run_id is None else as_text(event.run_id),
    )


def type_of(event: StreamEvent) -> str:
    """An event's type as a key, also where the event and its enum are PraisonAI's own."""
    kind: object = event.type
    return kind if isinstance(kind, str) else as_text(getattr(kind, "value", None))


def _fields(given: object) -> Any:
    """A dict with every value checked, or `None`. It is copied only if something has to change."""
    if not isinstance(given, dict):
        return None
    fields = given
    for key, value in given.items():
        if type(value) is _PLAIN_TYPES.get(key):
            continue
        if type(key) is not str:
            return _fields({as_text(key): value for key, value in given.items()})
        if value is not None and (converted := _KEYS.get(key, _ANY)(value)) is not value:
            fields = dict(given) if fields is given else fields
            fields[key] = converted
    return fields


def _number(value: object) -> float | None:
    number = as_number(value)
    return number if number is not None and abs(number) < _MAX_NUMBER else None


def _amount(value: object) -> float | None:
    number = _number(value)
    return number if number is not None and number >= 0 else None


def _whole(value: object) -> int | None:
    number = _number(value)
    return None if number is None else int(number)


def _count(value: object) -> int | None:
    if type(value) is int and 0 <= value < _MAX_NUMBER:
        return value
    number = _amount(value)
    return None if number is None else int(number)


def _fraction(value: object) -> float | None:
    return value if type(value) is float and 0.0 <= value <= 1.0 else as_fraction(value)


def _flag(value: object) -> bool:
    try:
        return bool(value)
    except Exception:  # A NumPy array has no truth value.
        return False


def _command(value: object) -> str:
    return " ".join(map(as_text, value)) if isinstance(value, list | tuple) else as_text(value)


def _records(**defaults: object) -> Callable[[object], list[dict[str, Any]] | None]:
    """The check for a list of dicts, each of which will have the keys in `defaults`."""

    def check(value: object) -> list[dict[str, Any]] | None:
        if not isinstance(value, list | tuple):
            return None
        records = []
        for item in value:
            if (record := _fields(item)) is not None:
                for key, default in defaults.items():
                    if record.get(key) is None:
                        record = record | {key: default}
                records.append(record)
        return records

    return check


def _parts(value: object) -> list[dict[str, Any]]:
    parts = _records(type="text")(value) or []
    return [
        part | {"text": part.get("text") or ""} if part["type"] in ("text", "reasoning") else part for part in parts
    ]


def _messages(value: object) -> list[dict[str, Any]] | None:
    if not isinstance(value, list | tuple):
        return None
    return [
        {"role": as_text(message.get("role") or "user"), "parts": _parts(message.get("parts"))}
        for message in value
        if isinstance(message, dict)
    ]


def _status(value: object) -> int | str | None:
    """An HTTP status, or the word of a to-do item."""
    return as_text(value) if isinstance(value, str) else _count(value)


_ANY: Callable[[Any], object] = portable
_CHECKS: dict[object, Callable[[Any], object]] = {
    Any: _ANY,
    str: as_text,
    payloads.Text: as_text,
    bool: _flag,
    payloads.Flag: _flag,
    int | None: _whole,
    float | None: _number,
    Annotated[int, "not negative"]: _count,
    payloads.Count: _count,
    payloads.Amount: _amount,
    payloads.Share: _fraction,
    payloads.Status: _status,
    payloads.CommandLine: _command,
    payloads.Arguments: portable_arguments,
    list[payloads.StretchFields] | None: _records(at=0, previous_at=0, count=0),
    list[payloads.LimitFields] | None: _records(name=""),
    list[payloads.TodoFields] | None: _records(),
    list[payloads.AskedCallFields] | None: _records(name="tool"),
    list[payloads.OfferedToolFields] | None: _records(name="tool"),
    list[payloads.FrameFields] | None: _records(file="", function="", source="", user=False),
    list[payloads.MessageFields] | None: _messages,
}


def declared_checks() -> Iterator[tuple[str, Callable[[Any], object]]]:
    """Each key in `payloads.py` with the check for its type. `_messages` sees to a message's own two keys."""
    for keys in vars(payloads).values():
        if is_typeddict(keys) and keys is not payloads.MessageFields:
            for key, kind in keys.__annotations__.items():
                yield key, _CHECKS[get_args(kind)[0] if get_origin(kind) is Required else kind]


_KEYS: dict[object, Callable[[Any], object]] = dict(declared_checks())
_PLAIN_TYPES: dict[object, type] = {
    "stream": str,
    **{key: str for key, check in _KEYS.items() if check is as_text},
    **{key: bool for key, check in _KEYS.items() if check is _flag},
}
"""A value of its key's type here needs no further check."""
