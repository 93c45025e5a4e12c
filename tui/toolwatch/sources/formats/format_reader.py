"""What the reader of a format must offer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

from toolwatch.protocol.events import StreamEvent

Record = dict[str, Any]


class FormatReader(ABC):
    """Translates the records of one stream, in order. Its state is plain data: playback pickles it to seek."""

    name: ClassVar[str]
    """Its choice of `--format`."""
    title: ClassVar[str]
    """For messages."""

    confirmed = False
    """The format is beyond doubt, as it is once a call has been read. Until then the file may only resemble it."""
    ended = False
    """The file says that its run is over, so there is nothing more to follow."""
    masked = False
    """The file says of all that has been read so far that toolwatch has already masked its secrets."""

    @staticmethod
    @abstractmethod
    def recognises(record: Record) -> bool:
        """Whether this record is typical of this format and of no other known one. A stream may start anywhere."""

    @abstractmethod
    def read(self, record: Record) -> Iterable[StreamEvent] | None:
        """The events in a record, or `None` if its type is unknown.

        A record that is unknown, or so malformed that this raises, is counted as skipped.
        """

    def caught_up(self) -> Iterable[StreamEvent]:
        """The events held back for a later record, now that a followed stream has no more for the moment."""
        return ()

    @abstractmethod
    def finish(self) -> Iterable[StreamEvent]:
        """What follows the last record. It ends with a `RUN_END`, unless the file itself did."""

    @staticmethod
    def side_files(path: Path) -> Iterable[Path]:
        """Further files that belong to the run in `path`. Their records are read with its own, in time order."""
        return ()

    @staticmethod
    def side_file_defaults(side_file: Path) -> Record:
        """Fields for each record of a side file that does not have them itself."""
        return {}
