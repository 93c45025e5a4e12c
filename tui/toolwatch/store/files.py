"""Creating the file that `--record` names."""

import os
import stat

from toolwatch.usage_error import UsageError

_PRIVATE = 0o600


def create_file(path: str, force: bool) -> int:
    """A private file to record to. A pipe or a device that exists loses nothing, so it needs no `force`."""
    overwrite = force or (os.path.exists(path) and not os.path.isfile(path))
    try:
        fd = os.open(path, os.O_WRONLY | os.O_CREAT | (os.O_TRUNC if overwrite else os.O_EXCL), _PRIVATE)
        if stat.S_ISREG(os.fstat(fd).st_mode):
            os.chmod(path, _PRIVATE)
    except FileExistsError:
        raise UsageError(f"{path} exists; record to another file, or overwrite it with --force") from None
    except OSError as error:
        raise UsageError(f"cannot record to {path}: {error.strerror}") from None
    return fd
