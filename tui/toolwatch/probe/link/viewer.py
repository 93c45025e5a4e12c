"""The viewer, as the watched program's side sees it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Protocol

    from toolwatch.protocol.events import StreamEvent
    from toolwatch.protocol.http_steps import HttpStep

    WriterFields = tuple[str | None, int, str, str]
    """Whose text this is: the call's id, the thread or process, `stdout` or `stderr`, and one of the kinds below."""

    class Link(Protocol):
        """The way to the viewer: a `SocketLink` in a command's process, or a `ProcessEvents` in the viewer's.

        They are in `socket_link.py` and `sources/probes/process_events.py`.
        """

        takes_all_output: bool
        """Until the link is in use, text outside calls is left to reach the viewer through the terminal.

        From then on it takes the link too, which keeps it in order with the calls.
        """

        def send(self, event: StreamEvent) -> None: ...

        def send_progress(
            self, call_id: str, time: float, text: str | None, fraction: float | None, metadata: dict[str, Any] | None
        ) -> None: ...

        def send_output(self, writer: WriterFields, time: float, text: str) -> None:
            """Text in pieces of any size."""

        def send_http(self, step: HttpStep) -> None:
            """In the viewer, `ProcessEvents.send_http` takes it. From another process, it goes through `Reporter`."""

        def send_secret(self, secret: str) -> None: ...

        def send_environment(self, variables: dict[str, str]) -> None: ...

        def send_question(self, key: str, kind: str, text: str, call_id: str | None, thread: int) -> None:
            """With no text, the question is the line that the thread has left unfinished."""

        def send_answered(self, key: str, approved: bool) -> None: ...

        def flush(self) -> None:
            """Have the viewer read what has been reported at once, and not when it next looks."""

        def catch_up(self, wait: bool) -> None:
            """Have the viewer read all that subprocesses have written, before anything that is sent later."""


PRINTED = "printed"
"""The program wrote it to a stream that only the viewer reads."""
DELIVERED = "delivered"
"""The program wrote it, and it has also reached a file, pipe or terminal of the user's."""
CAPTURED = "captured"
"""A subprocess wrote it, for the tool to read."""


class ViewerHandle:
    """Every report goes through the one instance below. With nobody watching, a report does nothing."""

    def __init__(self) -> None:
        self.link: Link | None = None
        self.has_keyboard = False
        """The viewer holds the keys, so a question is asked there and not on the program's standard input."""
        self.before_call: Callable[[], None] = lambda: None
        self.after_last_call: Callable[[], None] = lambda: None
        """Called whenever a call has ended and no other is open."""
        self.forwarded_subprocesses: set[Any] = set()
        """Running subprocesses of open calls, whose output the viewer forwards to a redirected stream."""

    @property
    def watching(self) -> bool:
        return self.link is not None

    def send(self, event: StreamEvent) -> None:
        if link := self.link:
            link.send(event)

    def send_http(self, step: HttpStep) -> None:
        if link := self.link:
            link.send_http(step)

    def send_secret(self, secret: str) -> None:
        """Have this value masked wherever it turns up from now on."""
        if link := self.link:
            link.send_secret(secret)


viewer = ViewerHandle()
