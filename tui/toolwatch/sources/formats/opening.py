"""From a file's name on the command line to a `Stream`."""

import os
import shutil
import sys
import tempfile
from io import BufferedIOBase
from pathlib import Path
from typing import cast

from toolwatch.sources.formats.stream import Stream
from toolwatch.usage_error import UsageError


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
    if path.endswith(".zst"):
        return Stream(_unpacked(file, path), path, format)
    if seekable and not file.seekable():
        pipe, file = file, cast(BufferedIOBase, tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(pipe, file)
        file.seek(0)
    if piped:
        return Stream(file, "standard input", format, follow)
    return Stream(file, path, format, follow, Path(path).resolve())


def _unpacked(packed: BufferedIOBase, path: str) -> BufferedIOBase:
    """Codex compresses rollouts that are no longer written. Playback seeks, so one is unpacked to a temporary file."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    file = cast(BufferedIOBase, tempfile.TemporaryFile())  # noqa: SIM115
    try:
        with packed, zstd.ZstdFile(packed) as content:
            shutil.copyfileobj(content, file)
        file.seek(0)
    except (zstd.ZstdError, EOFError, OSError) as error:
        file.close()
        raise UsageError(f"cannot unpack {path}: {error}") from None
    return file
