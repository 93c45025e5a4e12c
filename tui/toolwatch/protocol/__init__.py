"""What a probe and the viewer say to each other.

| Module | Holds |
|---|---|
| `reports.py` | the messages from a probe |
| `journal.py` | the shared memory that carries them |
| `controls.py` | the messages to a probe, which cross its socket |

A probe opens its socket by sending a line with its name, together with its journal's descriptor. After that it sends
only line breaks, each of which wakes the viewer.

Every Python process of a command imports this package as it starts, so it imports only modules that are written in C.
"""

HEARTBEAT_NAME = "heartbeat"
"""A file beside the socket. The viewer changes its time many times a second, unless the viewer has been stopped."""
