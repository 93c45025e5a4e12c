"""The files from which a program may load variables. Loaders leave a variable that is already set as it is."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_ASSIGNMENT = re.compile(r"^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*[=:]", re.MULTILINE)
_OPTION = re.compile(r"--env-file(?:-if-exists)?[=\0 ]([^\0]+)")
_SAMPLES = (".example", ".sample", ".template", ".dist")


def variables_in_env_files(argv: Sequence[str] = ()) -> dict[str, Path]:
    """Each name with a file that sets it. Were toolwatch to set such a variable, it would hide the real value."""
    named = [*_OPTION.findall("\0".join(argv)), *os.environ.get("UV_ENV_FILE", "").split()]
    files = list(map(Path, named))
    with suppress(OSError):
        files += [file for file in Path.cwd().glob(".env.*") if file.suffix not in _SAMPLES]
        files += [folder / ".env" for folder in (Path.cwd(), *Path.cwd().parents) if os.path.isfile(folder / ".env")][
            :1
        ]
    found: dict[str, Path] = {}
    for file in files:
        with suppress(OSError):
            if file.is_file():  # A pipe can be read only once.
                found |= dict.fromkeys(_ASSIGNMENT.findall(file.read_text("utf-8-sig", "replace")), file)
    return found
