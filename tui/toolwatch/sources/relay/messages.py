"""What the relay and the viewer say to each other. The probes' requests are in `probe/link/relay.py`."""

import struct

HEADER = struct.Struct("32pI")
"""Begins each piece of output: its stream's key and its size. An empty piece ends the stream."""

CATCH_UP = b"c"
"""The viewer asks for all that has been written so far. An empty piece with the key `CAUGHT_UP` follows that."""
CAUGHT_UP = "caught up"

LEAVE = b"l"
"""The viewer is leaving in good order."""
