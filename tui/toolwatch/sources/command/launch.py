"""Starting a command with the probe on its path. This comes first, and the rest of the viewer loads meanwhile."""

import os
import shutil
import socket
import tempfile
from contextlib import ExitStack
from time import perf_counter

from toolwatch import posix
from toolwatch.probe import environment
from toolwatch.sources.command.command_line import CommandLine
from toolwatch.sources.command.process import Process
from toolwatch.sources.program.streams import ProgramStreams

_LONGEST_FOLDER = 70  # A socket's whole path may have about 100 bytes.


class Launch(ExitStack):
    """Closing it removes the private folder."""

    def __init__(self, command: CommandLine, streams: ProgramStreams) -> None:
        super().__init__()
        self.command, self.streams = command, streams
        too_long = len(os.fsencode(tempfile.gettempdir())) > _LONGEST_FOLDER
        self.folder = tempfile.mkdtemp(prefix="toolwatch-", dir="/tmp" if too_long else None)
        with ExitStack() as opened:
            opened.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self.listener = opened.enter_context(socket.socket(socket.AF_UNIX))
            self.listener.bind(os.path.join(self.folder, environment.SOCKET_NAME))
            self.listener.listen(socket.SOMAXCONN)
            self.started_at = perf_counter()
            self.process = Process(command, self._environment(), streams)
            self.push(opened.pop_all())
        streams.close_program_ends()
        posix.raise_open_file_limit()  # Only now, so that the command has the limit that the user set.

    def _environment(self) -> dict[str, str]:
        variables = {name: value for name, value in os.environ.items() if name != environment.PARENT}
        inherited = variables.get("PYTHONPATH")
        variables["PYTHONPATH"] = os.pathsep.join([environment.BOOT_FOLDER, *([inherited] if inherited else [])])
        variables[environment.FOLDER] = self.folder
        variables[environment.STREAMS] = self.streams.for_probes.encode()
        return self.streams.quiet_animations() | variables
