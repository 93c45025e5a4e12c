"""Writing the file that `summary --html` names."""

import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress

from toolwatch.usage_error import UsageError


def write_page(path: str, pieces: Iterable[str], opening: str) -> None:
    """A file that exists is replaced only if it is empty or begins with `opening`, so no run is ever lost."""
    encoded = (piece.encode() for piece in pieces)
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device has nothing to lose.
            with open(path, "wb") as device:
                device.writelines(encoded)
        elif os.path.exists(path) and _start_of(path, len(opening)) not in (b"", opening.encode()):
            raise UsageError(f"{path} exists and is not a toolwatch report; name another file after --html")
        else:
            _replace(os.path.realpath(path), encoded)
    except OSError as error:
        raise UsageError(f"cannot write the report to {path}: {error.strerror}") from None


def _start_of(path: str, size: int) -> bytes:
    with open(path, "rb") as file:
        return file.read(size)


def _replace(path: str, pieces: Iterable[bytes]) -> None:
    """The file is private, and is there whole or not at all."""
    fd, draft = tempfile.mkstemp(prefix=".toolwatch-", dir=os.path.dirname(path))
    try:
        with open(fd, "wb") as file:
            file.writelines(pieces)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
