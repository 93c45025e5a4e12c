"""What the viewer tells each probe through environment variables."""

from __future__ import annotations

import os

FOLDER = "TOOLWATCH_FOLDER"
"""The private folder that holds the viewer's socket."""
PARENT = "TOOLWATCH_PARENT"
"""The call that started this process, as `LINK_NAME:CALL_ID`."""
STREAMS = "TOOLWATCH_STREAMS"
"""The run's standard streams: see `RunStreams`."""
GATE = "TOOLWATCH_GATE"
"""If it is set, each model request asks the viewer first, and is refused if no verdict can come."""
PROXY = "TOOLWATCH_PROXY"
"""Under `--proxy`, its routes as JSON: see `proxy_routes.py`."""

SOCKET_NAME = "socket"
PAUSED_NAME = "paused"
"""While the folder holds this file, each model request asks the viewer first, and is sent if no verdict can come."""
BOOT_FOLDER = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "probe", "boot", "site")

READ_BY_VIEWER = "viewer"
REDIRECTED = "redirected"

Identity = tuple[int, int]


def identity(fd: int) -> Identity | None:
    """The device and inode behind a descriptor, which tell whether the program has pointed it elsewhere."""
    try:
        status = os.fstat(fd)
    except OSError as error:
        if error.errno is None:  # Not from the system: a signal handler's `TimeoutError`, meant for the program.
            raise
        return None
    return status.st_dev, status.st_ino


class RunStreams:
    """Where the run's standard streams lead, so that a probe can tell them from files of the program's own."""

    def __init__(self) -> None:
        self.outputs: dict[Identity | None, str] = {}
        """`READ_BY_VIEWER`, or `REDIRECTED` for a file, pipe or terminal that the user gave the program."""
        self.keyboard: Identity | None = None
        """Standard input, if it is a terminal."""
        self.viewer_answers = False
        """The viewer holds the keys, so questions are asked there."""
        self.relay = ""
        """The socket of the process that reads the output of subprocesses."""

    @classmethod
    def decode(cls, text: str) -> RunStreams:
        streams = cls()
        entries, _, streams.relay = text.partition(";")
        for entry in entries.split():
            role, device, inode = entry.split(":")
            if role in (READ_BY_VIEWER, REDIRECTED):
                streams.outputs[int(device), int(inode)] = role
            else:
                streams.keyboard, streams.viewer_answers = (int(device), int(inode)), role == "prompt"
        return streams

    def encode(self) -> str:
        entries = [*self.outputs.items(), (self.keyboard, "prompt" if self.viewer_answers else "keyboard")]
        return " ".join(f"{role}:{file[0]}:{file[1]}" for file, role in entries if file) + f";{self.relay}"
