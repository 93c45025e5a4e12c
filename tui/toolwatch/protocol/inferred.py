"""What the probe and the viewer agree on about a call that a model has asked for and that nobody reports."""

import re

INFERRED_ROW = re.compile(r"request_\d+:\d+")
"""The id of its row, without the prefix of its process."""
BY_COMMAND, ONLY_CALL, GUESSED = "command", "only_call", "guess"
"""How a subprocess was matched with such a call."""

PROXY_PID = 0
"""Stands for the process of a request that came through the proxy, which may be any of the run."""


def inferred_row_id(request_id: str, at: int) -> str:
    """`at` is the call's place among those that the reply asked for."""
    return f"{request_id}:{at + 1}"
