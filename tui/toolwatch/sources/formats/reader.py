"""What a stream format's reader must offer."""

from collections.abc import Iterable
from typing import Any, ClassVar, Protocol

from toolwatch.core.events import StreamEvent

Record = dict[str, Any]


class Reader(Protocol):
    """Translates the records of one stream, in order. Its state is plain data: a replay deep-copies it to seek."""

    name: ClassVar[str]
    """For `--format`."""
    title: ClassVar[str]
    """For messages."""

    @staticmethod
    def recognises(record: Record) -> bool:
        """Whether this record could come only from this format. A stream may start at any record."""

    def read(self, record: Record) -> Iterable[StreamEvent] | None:
        """The events in a record, or `None` if its type is unknown.

        A record that is unknown, or so malformed that this raises, is counted as skipped.
        """

    def finish(self) -> Iterable[StreamEvent]:
        """What follows the last record. Without a `RUN_END` here or before, the run counts as cut short."""
