"""Running a Python program as `python` would."""

import builtins
import os
import pkgutil
import runpy
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType
from typing import NamedTuple

from toolwatch.core.errors import UsageError, describe, format_traceback
from toolwatch.core.events import StreamEvent, StreamEventType
from toolwatch.probe import secrets
from toolwatch.probe.viewer import viewer

INTERRUPTED_EXIT = 130


class Script(NamedTuple):
    target: str
    arguments: Sequence[str]
    is_module: bool

    @property
    def title(self) -> str:
        return self.target if self.is_module else os.path.basename(os.path.abspath(self.target))

    def check(self) -> None:
        """Refuse a program that is not there, without running any of it."""
        if self.is_module:
            top = self.target.partition(".")[0]
            if not top or not (PathFinder.find_spec(top, [os.getcwd()]) or top in sys.modules or find_spec(top)):
                raise UsageError(f"no module named {self.target!r}")
        elif not os.path.exists(self.target):
            raise UsageError(f"cannot open {self.target}: no such file")
        elif not os.access(self.target, os.R_OK):
            raise UsageError(f"cannot open {self.target}: permission denied")

    def run(self) -> None:
        """Take over `sys.argv`, `sys.path[0]` and `__main__`, for good: the process is the script's."""
        sys.argv = [self.target, *self.arguments]
        if not sys.flags.safe_path:
            sys.path[0] = os.getcwd() if self.is_module else os.path.dirname(os.path.realpath(self.target))
        main = sys.modules["__main__"] = ModuleType("__main__")
        if self.is_module:
            vars(main).update(runpy.run_module(self.target, run_name="__main__", alter_sys=True))
        elif pkgutil.get_importer(self.target):  # A folder or a zip file.
            vars(main).update(runpy.run_path(self.target, run_name="__main__"))
        else:
            path = os.path.abspath(self.target)
            loader = SourceFileLoader("__main__", path)
            vars(main).update(__file__=path, __loader__=loader, __builtins__=builtins, __cached__=None)
            exec(compile(loader.get_data(path), path, "exec", dont_inherit=True), vars(main))


def exit_code_of(program: Callable[[], object]) -> int:
    """Run a whole program, and end it as the interpreter would."""
    try:
        program()
    except BaseException as error:
        if isinstance(error, SystemExit) and not isinstance(error.code, int | None):
            print(error.code, file=sys.stderr)
        elif not isinstance(error, SystemExit) and sys.excepthook is not sys.__excepthook__:
            sys.excepthook(type(error), error, error.__traceback__)
        return report_ending(error)
    return 0


def report_ending(error: BaseException) -> int:
    """Tell the viewers of the exception that ended the program, and return the exit code that it stands for."""
    if isinstance(error, SystemExit):
        return int(error.code or 0) if isinstance(error.code, int | None) else 1
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED_EXIT
    if isinstance(error, UsageError):
        viewer.send(StreamEvent(StreamEventType.ERROR, error=str(error)))
    else:
        said, traceback = secrets.scrubbed([describe(error), format_traceback(error)], list(secrets.recent))
        viewer.send(StreamEvent(StreamEventType.ERROR, error=said, metadata={"traceback": traceback}))
    return 1
