"""The tools that start a subprocess and pass its lines on as it prints them."""

import re
import subprocess
import sys
import threading
from collections.abc import Iterable
from contextvars import copy_context
from pathlib import Path

from demo_tools.workspace import workspace
from toolwatch import emit_tool_progress

_PROGRAMS = Path(__file__).with_name("programs")
_PERCENT = re.compile(r"\[ *(\d+)%\]$")


class CommandError(Exception):
    """A subprocess ended with a status other than 0."""


def run_build(manifest: str) -> str:
    """Check the files that a manifest lists, and pack them into a zip file of the same name.

    manifest: a text file with one path a line
    """
    return _run("build.py", manifest)


def run_tests(path: str) -> str:
    """Run the unittest tests in a folder.

    path: the folder
    """
    return _run("check.py", path)


def _run(program: str, target: str) -> str:
    """The result is the program's last line of output, and the error its last complaint."""
    space = workspace()
    space.existing(target)
    seconds = str(space.seconds.get(target, 0))
    last = {"stdout": "", "stderr": ""}

    def pass_on(stream: str, lines: Iterable[str] | None) -> None:
        for line in lines or ():
            last[stream] = line = line.rstrip()
            percent = _PERCENT.search(line)
            emit_tool_progress(line, progress=int(percent[1]) / 100 if percent else None, metadata={"stream": stream})
            if space.closed.is_set():
                process.kill()

    with subprocess.Popen(
        [sys.executable, "-B", "-P", "-u", _PROGRAMS / program, target, seconds],
        cwd=space.root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
    ) as process:
        errors = threading.Thread(target=copy_context().run, args=(pass_on, "stderr", process.stderr), daemon=True)
        errors.start()
        pass_on("stdout", process.stdout)
        errors.join()
    if process.returncode:
        raise CommandError(f"{last['stderr']} (exit status {process.returncode})".lstrip())
    return last["stdout"]
