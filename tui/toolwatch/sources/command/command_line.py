"""From the words after `toolwatch run` to the program that is started."""

import os
import shutil
import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec
from typing import NamedTuple

from toolwatch.usage_error import UsageError


class CommandLine(NamedTuple):
    argv: list[str]
    title_words: list[str]
    executable: str
    uses_own_python: bool = True

    @property
    def title(self) -> str:
        """It holds no secret. The masker is loaded only here, when the command has been started."""
        from toolwatch.masking.masker import Masker

        return " ".join(Masker(os.environ).mask_command(self.title_words))


def resolve(words: Sequence[str], is_module: bool) -> CommandLine:
    """Raises `UsageError` for a program that is not there."""
    target = words[0]
    if is_module:
        _check_module(target)
        return CommandLine([sys.executable, "-m", *words], [target], sys.executable)
    name = os.path.basename(os.path.abspath(target))
    executable = None if target.endswith(".py") else shutil.which(target) or shutil.which(os.path.join(".", target))
    if executable and not os.path.isfile(os.path.join(target, "__main__.py")):
        return CommandLine(list(words), [name, *words[1:]], executable, uses_own_python=False)
    if not os.path.exists(target):
        is_path = target.endswith(".py") or os.sep in target
        raise UsageError(f"cannot open {target}: no such file{'' if is_path else ' or command'}")
    if not os.access(target, os.R_OK):
        raise UsageError(f"cannot open {target}: permission denied")
    return CommandLine([sys.executable, *(["--"] if target.startswith("-") else []), *words], [name], sys.executable)


def _check_module(name: str) -> None:
    top = name.partition(".")[0]
    if not top or not (PathFinder.find_spec(top, [os.getcwd()]) or top in sys.modules or find_spec(top)):
        raise UsageError(f"no module named {name!r}")
