"""The viewer, as the watched program's side sees it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from toolwatch.core.events import StreamEvent
from toolwatch.core.traffic import HttpStep


class Link(Protocol):
    """The way to the viewer."""

    def send(self, event: StreamEvent) -> None: ...

    def send_http(self, step: HttpStep) -> None: ...

    def send_secret(self, secret: str) -> None: ...


class Viewer:
    """Every report goes through the one instance below. With nobody watching, a report does nothing."""

    def __init__(self) -> None:
        self.link: Link | None = None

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

    @contextmanager
    def linked(self, link: Link) -> Iterator[None]:
        before, self.link = self.link, link
        try:
            yield
        finally:
            self.link = before


viewer = Viewer()
