"""All three standard streams, taken for the length of a run and given back."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self

from toolwatch import posix
from toolwatch.probe.patches import Patches
from toolwatch.probe.questions import questions
from toolwatch.sources.capture.descriptor import Descriptor
from toolwatch.sources.capture.keyboard import ask_through_questions, withhold_keys
from toolwatch.sources.capture.printed import Printed
from toolwatch.sources.capture.stream import tap_file, tap_substitute


class Plumbing(NamedTuple):
    """Who gets which stream. The program's standard error always becomes events: the viewer draws there."""

    stdout_passes: bool
    """Standard output is redirected, and gets exactly what it would get unwatched."""
    viewer_has_keys: bool
    terminals: Sequence[int]
    """Which of the descriptors 0, 1 and 2 are a terminal when nobody watches."""
    terminal_size: tuple[int, int]

    @property
    def stdin_is_terminal(self) -> bool:
        return 0 in self.terminals


class Capture:
    """While it is entered, what the process prints is reported. `descriptors` are caught below Python as well."""

    active: ClassVar["Capture | None"] = None

    def __init__(self, plumbing: Plumbing, descriptors: tuple[int, ...] = (1, 2)) -> None:
        self.plumbing = plumbing
        self._wanted = descriptors if posix.AVAILABLE else ()
        self._printed = {1: Printed("stdout"), 2: Printed("stderr")}
        self._descriptors: dict[int, Descriptor] = {}
        self._streams: list[Any] = []
        self._python_level = Patches()
        self._below_python = Patches()

    def __enter__(self) -> Self:
        Capture.active = self
        self._take(1, sys.stdout, self.plumbing.stdout_passes)
        self._take(2, sys.stderr, passes=False)
        self._keep_up_appearances()
        if self.plumbing.stdin_is_terminal:
            self._python_level.set(questions, "viewer_answers", self.plumbing.viewer_has_keys)
            ask_through_questions(self._take_prompt, self._python_level)
            if self.plumbing.viewer_has_keys:
                withhold_keys(self._below_python)
        return self

    def __exit__(self, *exception: object) -> None:
        self._flush_python()
        self._python_level.close()
        self._below_python.close()
        Capture.active = None

    @property
    def real_stdout(self) -> int | None:
        """Where standard output pointed before, if it was moved."""
        return self._descriptors[1].real if 1 in self._descriptors else None

    def flush(self) -> None:
        """Report all that has been written so far, unfinished lines too."""
        self._flush_python()
        posix.flush_c_streams()
        for descriptor in self._descriptors.values():
            descriptor.drain()
        for printed in self._printed.values():
            printed.finish_all()

    def _take(self, fd: int, stream: Any, passes: bool) -> None:
        printed, undo = self._printed[fd], self._python_level
        is_file = isinstance(stream, io.TextIOWrapper) and _descriptor_of(stream) == fd
        self._streams.append(stream)
        self._flush_python()
        send: Any = partial(posix.write_all, fd)
        if fd in self._wanted:
            descriptor = self._descriptors[fd] = Descriptor(
                fd, printed, passes, stream.encoding if is_file else "utf-8"
            )
            self._below_python.callback(descriptor.release, passes or os.isatty(descriptor.real) or fd == 2)
            send = descriptor.pass_on
        if is_file:
            tap_file(stream, printed, send if passes else None, undo)
        elif stream is not None:
            tap_substitute(stream, printed, passes, undo)

    def _keep_up_appearances(self) -> None:
        """A program started from a terminal still finds one, since frameworks choose their tools by that."""
        undo, (columns, rows) = self._python_level, self.plumbing.terminal_size
        hidden = [fd for fd in self.plumbing.terminals if not os.isatty(fd)]
        for fd, stream in ((1, sys.stdout), (2, sys.stderr)):
            if fd in hidden and isinstance(stream, io.TextIOWrapper):
                undo.set(stream, "isatty", lambda: True)
        if not hidden:
            return
        size = os.terminal_size((columns, rows))
        undo.wrap(os, "get_terminal_size", lambda real: lambda fd=1: size if fd in hidden else real(fd))
        if not self.plumbing.stdout_passes and "TTY_INTERACTIVE" not in os.environ:
            os.environ["TTY_INTERACTIVE"] = "0"  # Or each frame of a Rich animation would be kept as output.
            undo.callback(os.environ.pop, "TTY_INTERACTIVE", None)

    def _flush_python(self) -> None:
        for stream in (sys.stdout, sys.stderr, *self._streams):
            with suppress(AttributeError, ValueError, OSError):  # Closed, detached or none.
                stream.flush()

    def _take_prompt(self) -> str:
        return self._printed[1].take_prompt() or self._printed[2].take_prompt()


def _descriptor_of(stream: io.TextIOWrapper) -> int | None:
    try:
        return stream.fileno()
    except (ValueError, OSError):
        return None


def _leave_the_streams_to_the_pipes() -> None:
    """A forked child has no viewer: its prints go to the descriptors, where the parent finds them."""
    if Capture.active:
        Capture.active._python_level.close()


posix.in_forked_children(_leave_the_streams_to_the_pipes)
