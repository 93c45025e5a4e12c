"""Letting python-dotenv set PYTHONPATH for the program's subprocesses, as it does unwatched.

It leaves a variable alone if it is set, and toolwatch has set this one. If told to override, it would drop the probe.
"""

from __future__ import annotations

import os
import sys

from toolwatch.protocol.environment import BOOT_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def attach() -> None:
    file_class: Any = getattr(sys.modules["dotenv.main"], "DotEnv", None)
    real = getattr(file_class, "set_as_environment_variables", None)
    if real is None:
        return

    def set_as_environment_variables(file: Any) -> Any:
        first, _, users_path = os.environ.get("PYTHONPATH", "").partition(os.pathsep)
        result = real(file)
        if first == BOOT_FOLDER and (file.override or not users_path) and (path := _values(file).get("PYTHONPATH")):
            # The file may have built its value on ours, with `${PYTHONPATH}`.
            entries = [entry for entry in path.split(os.pathsep) if entry != BOOT_FOLDER]
            os.environ["PYTHONPATH"] = os.pathsep.join([BOOT_FOLDER, *entries])
        return result

    file_class.set_as_environment_variables = set_as_environment_variables


def _values(file: Any) -> dict[str, str | None]:
    """What has been read. `dict()` would read an empty file again, and it may be a pipe."""
    return getattr(file, "_dict", None) or {}
