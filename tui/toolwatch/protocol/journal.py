"""The shared memory in which one process leaves its reports for the viewer.

A report is safe as soon as it is written, however the process dies, and writing it takes no system call. The memory
belongs to no file, so a full disk does not matter, and nothing is left once both sides have let go of it.

The process appends frames: a length, a checksum and a report. The checksum tells a whole frame from one that is still
being copied. The viewer overwrites with zeros what it has read. Once the viewer has read everything, the process may
begin again at the start.

A report has four parts, chosen so that a line of output or a step of progress is cheap to write:

| Part | Written as |
|---|---|
| a subject: the report's name, and those of its fields that many reports share | JSON, which is cached |
| a time and a number | two doubles |
| a payload | the bytes that it is |

The writer takes no lock, because a signal handler or a finalizer may report in the middle of a report. Each of its
changes is a single call into C, which no other Python code can interrupt.
"""

from __future__ import annotations

import os
from _operator import not_
from _struct import Struct
from _thread import get_ident
from itertools import compress, count
from mmap import mmap
from zlib import adler32

from toolwatch.protocol.plain_json import from_json, to_json

if not hasattr(os, "memfd_create") and os.name == "posix":
    import _posixshmem  # type: ignore[import-not-found]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Subject = tuple[Any, ...]
    Report = tuple[Subject, float, float, bytes]

LAP_BYTES = 2**18
"""After this much, the writer waits for the viewer and begins again. The rest is used while the viewer is stopped."""
_SIZE = 2**26
_PIECE_BYTES = 2**15
_URGENT = 0
"""This byte is 1 while the journal holds a report that the viewer must read before any other text."""
_START = 2
_HEAD = Struct("II")
_NUMBERS = Struct("dd")
_pack_head, _pack_numbers = _HEAD.pack, _NUMBERS.pack
_CACHED_SUBJECTS = 256
_PIECE = "piece"


def new_memory() -> int:
    """A descriptor of memory for a journal. Pages that are never written cost nothing."""
    if hasattr(os, "memfd_create"):
        fd = os.memfd_create("toolwatch")
    else:
        name = f"/toolwatch-{os.urandom(8).hex()}"
        fd = _posixshmem.shm_open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        _posixshmem.shm_unlink(name)
    size = _SIZE
    while True:
        try:
            os.ftruncate(fd, size)
            return fd
        except OSError:  # `ulimit -f` holds for memory too.
            if (size := size // 2) < 2 * _PIECE_BYTES:
                os.close(fd)
                raise


class _Cache(dict["Any", "Any"]):
    def __init__(self, convert: Callable[[Any], Any]) -> None:
        self._convert = convert

    def __missing__(self, key: Any) -> Any:
        if len(self) >= _CACHED_SUBJECTS:
            self.clear()
        self[key] = value = self._convert(key)
        return value


class JournalWriter:
    def __init__(self, fd: int, wait_for_viewer: Callable[[bool, int], bool]) -> None:
        """`wait_for_viewer(is_full, earlier_waits)` waits for a moment. It returns `False` if waiting is of no use."""
        self._memory = mmap(fd, os.fstat(fd).st_size)
        self._memory.seek(_START)
        self._wait_for_viewer = wait_for_viewer
        self._subjects = _Cache(lambda subject: f"\n{to_json(subject)}".encode())
        self._long_reports = count()
        self._waiting_threads: set[int] = set()

    def write(self, subject: Subject, time: float, number: float, payload: bytes) -> None:
        # The subject comes last, so that a frame never ends in a zero.
        body, memory = _pack_numbers(time, number) + payload + self._subjects[subject], self._memory
        if (size := len(body)) > _PIECE_BYTES:
            self._write_in_pieces(body)
            return
        frame = _pack_head(size, adler32(body)) + body
        while True:
            try:
                memory.write(frame)
                break
            except ValueError as error:
                if error.args != ("data out of range",):  # It is a signal handler's, meant for the program.
                    raise
            if not self._begin_again(is_full=True):
                return
        # A signal handler that reports while its thread waits does not wait too, or handlers would pile up.
        if memory.tell() > LAP_BYTES and (thread := get_ident()) not in self._waiting_threads:
            try:
                self._waiting_threads.add(thread)
                self._begin_again(is_full=False)
            finally:
                self._waiting_threads.discard(thread)

    def mark_urgent(self) -> None:
        self._memory[_URGENT] = 1

    def close(self) -> None:
        """`mmap` keeps a descriptor. If the program has closed that and reused its number, it is not ours to close."""
        try:
            if self._memory.size() == len(self._memory):
                self._memory.close()
                return
        except OSError:
            pass
        _never_closed.append(self._memory)

    def _write_in_pieces(self, body: bytes) -> None:
        number, size = next(self._long_reports), _PIECE_BYTES - 100
        for start in range(0, len(body), size):
            self.write((_PIECE, start + size >= len(body)), 0.0, number, body[start : start + size])

    def _begin_again(self, is_full: bool) -> bool:
        """Wait until the viewer has read everything, and go back to the start. Returns `False` on giving up."""
        memory, waits = self._memory, count()
        limit = len(memory) - _PIECE_BYTES - _HEAD.size if is_full else LAP_BYTES
        while memory.tell() > limit:
            # In one call, so that nothing is appended in between: `if not memory[memory.tell() - 1]: seek(_START)`.
            last_byte = map(memory.__getitem__, map((-1).__add__, iter(memory.tell, None)))
            next(map(memory.seek, compress([_START], map(not_, last_byte))), None)
            if memory.tell() > limit and not self._wait_for_viewer(is_full, next(waits)):
                return False
        return True


_never_closed: list[mmap] = []


class JournalReader:
    def __init__(self, fd: int) -> None:
        self._memory = mmap(fd, os.fstat(fd).st_size)
        self._position = _START
        self._pieces: dict[float, list[bytes]] = {}
        self._subjects = _Cache(lambda text: tuple(from_json(text.decode())))

    @property
    def has_unread(self) -> bool:
        return self._has_frame_at(self._position) or self._has_frame_at(_START)

    def take_urgent_mark(self) -> bool:
        if is_urgent := bool(self._memory[_URGENT]):
            self._memory[_URGENT] = 0
        return is_urgent

    def read(self, most_bytes: int = _SIZE) -> tuple[list[Report], bool]:
        """The next reports, and whether they are all that there are."""
        memory, reports = self._memory, []
        goes_on = self._has_frame_at(self._position)  # Asked first: a new lap may reach this place meanwhile.
        if self._has_frame_at(_START):
            self._position = _START
        elif not goes_on:
            return [], True
        start = at = self._position
        last_head = len(memory) - _HEAD.size
        while at <= last_head and at - start < most_bytes:
            size, checksum = _HEAD.unpack_from(memory, at)
            end = at + _HEAD.size + size
            body = memory[at + _HEAD.size : end]
            if not size or adler32(body) != checksum:
                break
            at = end
            if report := self._decoded(body):
                reports.append(report)
        if at > start:
            memory[start : at - 1] = bytes(at - 1 - start)
            memory[at - 1] = 0  # Last, because the writer takes this as leave to begin again.
        self._position = at
        return reports, at - start < most_bytes

    def close(self) -> None:
        self._memory.close()

    def _has_frame_at(self, at: int) -> bool:
        return any(self._memory[at : at + _HEAD.size])

    def _decoded(self, body: bytes) -> Report | None:
        """`None` for a piece of a long report, but for its last."""
        time, number = _NUMBERS.unpack_from(body)
        payload, _, text = body[_NUMBERS.size :].rpartition(b"\n")
        subject = self._subjects[text]
        if subject[0] != _PIECE:
            return subject, time, number, payload
        self._pieces.setdefault(number, []).append(payload)
        return self._decoded(b"".join(self._pieces.pop(number))) if subject[1] else None
