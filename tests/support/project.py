"""A user's folder: a script in it, and the command run on it with or without a terminal."""

import json
import os
import subprocess
from textwrap import dedent

from tests.support.terminal import COMMAND, Terminal, environment

_PRELUDE = """\
import os, sys, threading
from toolwatch import emit_tool_progress, tool_call, tracked
def gate(): open("gate").read()
def forever(): threading.Event().wait()
"""


class Project:
    """A script can wait at `gate()` until the test calls `open_gate`, or block in `forever()`."""

    def __init__(self, folder):
        self.folder = folder
        self._terminals = []
        os.mkfifo(folder / "gate")

    def script(self, source, name="agent.py"):
        (self.folder / name).write_text(_PRELUDE + dedent(source))
        return name

    def open_gate(self):
        (self.folder / "gate").write_text("")

    def piped(self, *arguments, **settings):
        return self.run([COMMAND, *arguments], **settings)

    def run(self, argv, env=None, **settings):
        settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | settings
        if "input" not in settings:
            settings.setdefault("stdin", subprocess.DEVNULL)
        argv = list(map(str, argv))
        return subprocess.run(argv, cwd=self.folder, env=environment(**env or {}), timeout=60, **settings)

    def on_terminal(self, *arguments, command=COMMAND, **settings):
        self._terminals.append(Terminal([command, *arguments], cwd=self.folder, **settings))
        return self._terminals[-1]

    def summary(self, name="run.jsonl"):
        return json.loads(self.piped("summary", name, "--json", check=True).stdout)

    def calls(self, name="run.jsonl"):
        return {call["name"]: call for call in self.summary(name)["calls"]}

    def recorded(self, text):
        path = self.folder / "run.jsonl"
        return path.exists() and text in path.read_text()

    def close(self):
        for terminal in self._terminals:
            terminal.close()
