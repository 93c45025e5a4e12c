"""The system's clipboard. A terminal may ignore a request to copy (OSC 52), and never says whether it did."""

import os
import subprocess
from contextlib import suppress

_TIMEOUT_S = 2
_COMMANDS = (  # Each with the variable that shows that it can work, and the encoding that it reads.
    (["pbcopy"], None, "utf-8"),
    (["clip.exe"], None, "utf-16"),
    (["wl-copy"], "WAYLAND_DISPLAY", "utf-8"),
    (["xclip", "-selection", "clipboard"], "DISPLAY", "utf-8"),
    (["xsel", "--clipboard", "--input"], "DISPLAY", "utf-8"),
)


def copy_with_command(text: str) -> bool:
    """Whether a command took the text. Over SSH none is tried, since its clipboard would be the wrong machine's."""
    if os.environ.get("SSH_CONNECTION"):
        return False
    for command, variable, encoding in _COMMANDS:
        if variable is None or os.environ.get(variable):
            with suppress(OSError, subprocess.SubprocessError):
                subprocess.run(
                    command,
                    input=text.encode(encoding, "replace"),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"LC_ALL": "en_US.UTF-8"},  # pbcopy takes its encoding from the locale.
                    start_new_session=True,  # On Linux the command stays behind to serve the text.
                    timeout=_TIMEOUT_S,
                    check=True,
                )
                return True
    return False
