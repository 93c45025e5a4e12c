"""Prints the PYTHONPATH that `uv run --env-file` would have set, had toolwatch not set the variable first.

uv leaves a variable alone if it is set. So `probe/boot/site/sitecustomize.py` runs this module in a Python that uv has
started, at whatever depth of the command, and adds what it prints. uv itself reads the files, by its own rules.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

import psutil

from toolwatch.protocol import environment

_TIMEOUT_S = 10


def main() -> None:
    for process in reversed(psutil.Process().parents()):  # The outermost uv sets the variable first.
        with suppress(psutil.Error, OSError, subprocess.SubprocessError):
            if process.name() == "uv" and (path := _path_from(process)):
                sys.stdout.buffer.write(path)
                return


def _path_from(uv: psutil.Process) -> bytes:
    variables, words, folder = uv.environ(), uv.cmdline()[1:], uv.cwd()
    if variables.pop("PYTHONPATH", None) != environment.BOOT_FOLDER:
        return b""
    if "UV_ENV_FILE" not in variables and not any(word.startswith("--env-file") for word in words):
        return b""

    def ask(*arguments: str) -> bytes:
        command = [uv.exe(), *arguments]
        return subprocess.run(command, cwd=folder, env=variables, capture_output=True, timeout=_TIMEOUT_S).stdout

    usage = (ask("run", "--help") + ask("tool", "run", "--help")).decode()
    options = []
    for name, value in _own_options(words, usage):
        if name == "--no-env-file":
            return b""
        if name == "--env-file" and os.path.isfile(os.path.join(folder, value)):  # A pipe can be read only once.
            options.append(f"{name}={value}")
    for name in ("UV_WORKING_DIR", "UV_WORKING_DIRECTORY"):  # uv has moved there already.
        variables.pop(name, None)
    harmless = ["--no-project", "--no-config", "--offline", "--python", sys.executable]
    return ask("run", *harmless, *options, "printenv", "PYTHONPATH").removesuffix(b"\n")


def _own_options(words: list[str], usage: str) -> Iterator[tuple[str, str]]:
    """uv's options with their values. Those after the name of the program, such as uvicorn's, are the program's."""
    with_value = {name for names in re.findall(r"^ +(?:(-\w), )?(--[\w-]+) <", usage, re.MULTILINE) for name in names}
    remaining = iter(words)
    for word in remaining:
        if word == "--" or not (word.startswith("-") or word in ("run", "tool", "uvx")):
            return
        name, _, value = word.partition("=")
        yield name, next(remaining, "") if word in with_value else value


if __name__ == "__main__":
    main()
