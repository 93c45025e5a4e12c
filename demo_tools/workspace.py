"""Where the tools work, and how slowly. The work is real, but at full speed it would be over before anyone saw it."""

import itertools
import os
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO


@dataclass
class Workspace:
    root: Path = Path()
    seconds: Mapping[str, float] = field(default_factory=dict)
    """How long the work on each name is to take."""
    mirror: str = ""
    """The address that a relative download is from."""
    closed: threading.Event = field(default_factory=threading.Event)

    def existing(self, name: str) -> Path:
        """A missing file is called what the caller called it, not by its temporary path."""
        if not (path := self.root / name).exists():
            raise FileNotFoundError(f"{name} does not exist")
        return path

    def pause(self, name: str, share: float) -> None:
        """Take this share of the name's time. A tool that has outlived its scenario ends here."""
        if self.closed.wait(self.seconds.get(name, 0.0) * share):
            raise InterruptedError("the scenario was stopped")


_current: ContextVar[Workspace | None] = ContextVar("demo_workspace", default=None)


def workspace() -> Workspace:
    return _current.get() or Workspace()


def paced() -> bool:
    return not os.environ.get("TOOLWATCH_DEMO_FAST")


@contextmanager
def temporary_workspace(seconds: Mapping[str, float]) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="toolwatch-demo-", ignore_cleanup_errors=True) as root:
        space = Workspace(Path(root), seconds if paced() else {})
        token = _current.set(space)
        try:
            yield space
        finally:
            space.closed.set()
            _current.reset(token)


@contextmanager
def new_file(wanted: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """Create `wanted`, or a numbered name beside it: nothing is overwritten, and no half-written file stays."""
    for number in itertools.count():
        path = wanted.with_stem(f"{wanted.stem}.{number}") if number else wanted
        try:
            file = path.open("xb")
            break
        except FileExistsError:
            continue
    try:
        with file:
            yield path, file
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def size_text(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB" if size >= 1e3 else f"{size} B"
