"""From a file's name on the command line to a `Stream`."""

import os
import shutil
import tempfile
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from toolwatch.core.usage_error import UsageError
from toolwatch.sources.formats.stream import Stream


def open_stream(path: str, format: str | None = None, *, follow: bool = False, seekable: bool = False) -> Stream:
    """`-` is standard input. With `seekable`, a pipe is first read to its end, into a temporary file.

    The file is left open: a thread may still be reading it when the viewer exits.
    """
    piped = path == "-"
    if piped and os.isatty(0):
        raise UsageError("standard input is a terminal; pipe a stream into it, or name a file")
    try:
        file: BufferedIOBase = open(os.dup(0) if piped else path, "rb")  # noqa: SIM115
    except OSError as error:
        raise UsageError(f"cannot open {path}: {(error.strerror or '').lower()}") from None
    if seekable and not file.seekable():
        pipe, file = file, cast(BufferedIOBase, tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(pipe, file)
        file.seek(0)
    if piped:
        return Stream(file, "standard input", format, follow)
    return Stream(file, path, format, follow, Path(path).resolve())
