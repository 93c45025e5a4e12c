"""Every run, kept as an ordinary recording in the user's state folder.

Beside `NAME.jsonl` lies `NAME.json`, the few facts that the list of runs shows. A run holds a lock on its recording
for as long as it goes on. The system releases that lock however the run ends, which a stored pid could not tell.
"""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from toolwatch import posix
from toolwatch.core.analysis.timing import wall_time
from toolwatch.core.model.run import Ending, Run
from toolwatch.core.model.run_entry import RunEntry
from toolwatch.core.model.statistics import Usage
from toolwatch.masking.masker import Masker
from toolwatch.store.shortening import MAX_RUN_BYTES
from toolwatch.values.text import cut_at_word, one_line

if posix.AVAILABLE:  # Other systems have a history without locks.
    import fcntl

MAX_RUNS = 100
MAX_BYTES = 1_000_000_000

_NAME_TIME = "%Y%m%d-%H%M%S-%f"
_RECORDINGS = f"{'[0-9]' * 8}-{'[0-9]' * 6}-{'[0-9]' * 6}-*.jsonl"  # Only files named like this are ever removed.
_TITLE_CHARS = 200


def folder() -> Path:
    if chosen := os.environ.get("TOOLWATCH_HISTORY_DIR"):
        return Path(chosen).expanduser().absolute()
    import platformdirs  # Slow to load, so not before the watched command has started.

    return platformdirs.user_state_path("toolwatch") / "runs"


class KeptRun:
    """A run that is being written to the history. `fd` is for a `Recorder`, which closes it."""

    def __init__(self, path: Path, lock: int, facts: dict[str, Any]) -> None:
        self.path, self.fd = str(path), os.dup(lock)
        self._lock: int | None = lock
        self._facts = facts

    def finish(self, run: Run) -> None:
        """Note how the run ended, and bring the history back within its bounds. It never raises."""
        if self._lock is None:
            return
        ending = run.ending._replace(title="", error=run.error and "failed", cut_short=run.cut_short or not run.over)
        self._facts |= {
            "title": _short(run.title) or self._facts["title"],
            "ending": ending._asdict(),
            "failed_calls": run.errors,
            "wall_s": wall_time(run, None),
            "usage": run.usage._asdict(),
        }
        _write_facts(Path(self.path), self._facts)
        prune()
        with suppress(OSError):
            if posix.AVAILABLE:
                fcntl.flock(self._lock, fcntl.LOCK_UN)  # A forked process may still have the file open.
            os.close(self._lock)
        self._lock = None


def begin(title: str, cwd: str) -> KeptRun:
    """Raises `OSError` if the disk refuses."""
    home = folder()
    home.mkdir(0o700, parents=True, exist_ok=True)
    path = home / f"{datetime.now(UTC):{_NAME_TIME}}-{os.urandom(2).hex()}.jsonl"
    lock = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    if posix.AVAILABLE:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(lock, fcntl.LOCK_EX)
    facts = {"title": _short(Masker(os.environ).mask_text(title)), "cwd": cwd}
    _write_facts(path, facts)
    prune()  # Also here, for runs that are killed before they can finish.
    return KeptRun(path, lock, facts)


def is_being_written(path: str | Path) -> bool:
    if not posix.AVAILABLE:
        return False
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def entries() -> list[RunEntry]:
    """Latest first."""
    return [entry for path in _recordings() if (entry := _entry(path))]


def latest(cwd: str, count: int) -> list[str]:
    """The paths of the last `count` runs that were started in `cwd`, latest first."""
    return [entry.path for entry in entries() if entry.cwd == cwd][:count]


def prune() -> None:
    """Bring the history within its bounds. The latest run and any that is still going stay, and are not weighed.

    Room is made at the cost of the runs that took it: first the very large ones, then the oldest of those that take
    more than an equal share. A small run goes only when it is no longer among the latest.
    """
    sizes: dict[Path, int] = {}
    for place, path in enumerate(_recordings()):
        with suppress(OSError):  # Another run may be pruning too.
            if place and not is_being_written(path):
                if place >= MAX_RUNS:
                    _remove(path)
                else:
                    sizes[path] = path.stat().st_size
    total = sum(sizes.values())
    large = [path for path in sizes if sizes[path] > MAX_BYTES / MAX_RUNS]
    for path in sorted(large, key=lambda path: (-sizes[path] if sizes[path] > MAX_RUN_BYTES else 0, path)):
        if total > MAX_BYTES:
            total -= sizes[path]
            with suppress(OSError):
                _remove(path)


def _remove(recording: Path) -> None:
    recording.with_suffix(".json").unlink(missing_ok=True)
    recording.unlink()


def _recordings() -> list[Path]:
    try:
        return sorted(folder().glob(_RECORDINGS), reverse=True)
    except OSError:
        return []


def _entry(path: Path) -> RunEntry | None:
    try:
        started = datetime.strptime(path.name.rpartition("-")[0], _NAME_TIME).replace(tzinfo=UTC)
    except ValueError:
        return None
    entry = RunEntry(str(path), "toolwatch", path.name, started.timestamp(), live=is_being_written(path))
    with suppress(OSError, ValueError, KeyError, TypeError):  # Without its facts, a run can still be opened.
        facts = json.loads(path.with_suffix(".json").read_bytes())
        entry = entry._replace(title=one_line(str(facts["title"])), cwd=str(facts["cwd"]))
        entry = entry._replace(
            ending=Ending(**facts["ending"]),
            failed_calls=int(facts["failed_calls"]),
            wall_s=facts["wall_s"],
            usage=Usage(**facts["usage"]),
        )
    return entry


def _write_facts(recording: Path, facts: dict[str, Any]) -> None:
    """Replaces the file in one step, so that a list being read never sees half of it."""
    draft = recording.with_suffix(".tmp")
    try:
        with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            json.dump(facts, file)
        draft.replace(recording.with_suffix(".json"))
    except OSError:
        with suppress(OSError):
            draft.unlink()


def _short(title: str) -> str:
    return cut_at_word(one_line(title), _TITLE_CHARS)
