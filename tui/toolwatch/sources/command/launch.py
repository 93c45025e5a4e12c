"""Starting a command with the probe on its path. This comes first, and the rest of the viewer loads meanwhile."""

import os
import shutil
import socket
import sys
from contextlib import ExitStack
from time import perf_counter
from typing import TYPE_CHECKING

from toolwatch import posix
from toolwatch.gate.settings import GateSettings
from toolwatch.protocol import environment
from toolwatch.sources.command.command_line import CommandLine
from toolwatch.sources.command.process import Process
from toolwatch.sources.stdio.streams import ProgramStreams

if TYPE_CHECKING:
    from toolwatch.sources.proxy.entrance import Entrance

_UV = "TOOLWATCH_UV"  # The depth of the `uv run` whose env files have been looked at.


class Launch(ExitStack):
    """Closing it removes the private folder."""

    def __init__(self, command: CommandLine, streams: ProgramStreams, gate_settings: GateSettings, proxy: bool) -> None:
        super().__init__()
        self.command, self.streams, self.gate_settings = command, streams, gate_settings
        assert streams.relay
        self.folder = streams.relay.folder
        with ExitStack() as opened:
            opened.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self.listener = opened.enter_context(socket.socket(socket.AF_UNIX))
            self.listener.bind(os.path.join(self.folder, environment.SOCKET_NAME))
            self.listener.listen(socket.SOMAXCONN)
            if "PYTHONPATH" not in os.environ:  # Then uv may want to set it: see `uv_env_file.py`.
                with open(os.path.join(self.folder, "python"), "wb") as file:
                    file.write(os.fsencode(sys.executable))
            self.proxy: Entrance | None = None
            if proxy:
                self.proxy = _open_proxy(command)
                opened.enter_context(self.proxy.listener)
            self.started_at = perf_counter()
            self.process = Process(command, self._environment(), streams)
            self.push(opened.pop_all())
        streams.close_program_ends()
        posix.raise_open_file_limit()  # Only now, so that the command has the limit that the user set.

    def _environment(self) -> dict[str, str]:
        of_an_outer_run = environment.PARENT, environment.GATE, environment.PROXY, _UV
        variables = {name: value for name, value in os.environ.items() if name not in of_an_outer_run}
        if self.gate_settings.always_on:
            variables[environment.GATE] = "1"
        if replay := self.gate_settings.replay:
            variables |= replay.placeholders
        if self.proxy:
            variables |= self.proxy.variables
        inherited = variables.get("PYTHONPATH")
        variables["PYTHONPATH"] = os.pathsep.join([environment.BOOT_FOLDER, *([inherited] if inherited else [])])
        variables[environment.FOLDER] = self.folder
        variables[environment.STREAMS] = self.streams.for_probes.encode()
        if self.command.argv[:2] == ["uv", "run"] and not _may_read_env_file(self.command.argv):
            variables[_UV] = str(int(variables.get("UV_RUN_RECURSION_DEPTH", 0)) + 1)
        return self.streams.quiet_animations() | variables


def _open_proxy(command: CommandLine) -> "Entrance":
    """Only a run with `--proxy` waits for these imports."""
    from toolwatch.sources.command.env_files import variables_in_env_files
    from toolwatch.sources.proxy.entrance import Entrance

    return Entrance(os.environ, variables_in_env_files(command.argv))


def _may_read_env_file(argv: list[str]) -> bool:
    return "UV_ENV_FILE" in os.environ or any(word.startswith("--env-file") for word in argv)
