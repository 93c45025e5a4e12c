"""Numbers and times as files give them, which is sometimes as text."""

from datetime import UTC, datetime

from toolwatch.values.json_data import as_number


def number(value: object) -> float | None:
    """A finite number, also one that is written in quotes."""
    if type(value) is int:
        return value
    if type(value) is str:
        try:
            return int(value) if value.isdecimal() else as_number(float(value))
        except ValueError:
            return None
    return as_number(value)


def seconds(value: object) -> float | None:
    """A number of seconds, or an ISO 8601 time as seconds since 1970. A time without a zone is in UTC."""
    if type(value) is not str or ":" not in value:
        return number(value)
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
