"""The messages that go back towards a watched program. Each is a class here, sent with `Source.control(message)`.

`ProbeHub.control` is the one place in the viewer that handles them. A message for a probe goes on from there as one
line of JSON, with the ids of that probe's own process, and the probe acts on it in `probe/link/controls.py`.
"""

from __future__ import annotations

from toolwatch.protocol.plain_json import from_json, to_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from toolwatch.protocol.http_steps import GivenReply

YES = "yes"
"""The one answer that approves a `confirm` question."""


class Control:
    """A message's name is that of its class, and its fields are its attributes."""


class Answer(Control):
    """A person's answer to a question. `None` is the end of input."""

    def __init__(self, key: str, text: str | None) -> None:
        self.key, self.text = key, text


class StackRequest(Control):
    """Asks where a running call is now. The reply is a `CALL_STACK` event."""

    def __init__(self, call_id: str) -> None:
        self.call_id = call_id


class EndSubprocess(Control):
    """Ends a subprocess of a running call, and its children. The viewer does this itself."""

    def __init__(self, pid: int) -> None:
        self.pid = pid


class CaughtUp(Control):
    """The reply to the report `catch_up`."""

    def __init__(self, number: int) -> None:
        self.number = number


class Verdict(Control):
    """The gate's answer to a request that asks: send it if `reply` is `None`, or else give the program `reply`."""

    def __init__(self, exchange: str, reply: GivenReply | None) -> None:
        self.exchange, self.reply = exchange, reply


class Pause(Control):
    """Holds every model request from now on, or lets the run go on."""

    def __init__(self, paused: bool) -> None:
        self.paused = paused


class LetOneThrough(Control):
    """Lets the next model request pass the pause, and leaves the run paused. It passes no limit."""


class RaiseLimit(Control):
    """Raises the limit that the gate asks about to the value that it has offered."""


class StopRun(Control):
    """Answers the gate's question, about a limit or a miss, by stopping the run with exit code 3."""


class DecideMiss(Control):
    """Answers the gate's question about a request that the recording lacks."""

    def __init__(self, request_id: str, choice: Literal["live", "reuse"]) -> None:
        self.request_id, self.choice = request_id, choice


_BY_NAME = {kind.__name__: kind for kind in Control.__subclasses__()}


def encode_control(message: Control) -> bytes:
    return f"{to_json([type(message).__name__, vars(message)])}\n".encode()


def decode_control(line: bytes) -> Control:
    name, fields = from_json(line.decode())
    return _BY_NAME[name](**fields)
