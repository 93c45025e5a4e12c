"""One reader per JSON Lines format. To add one, write its file and add it below."""

from toolwatch.sources.streams.claude import ClaudeReader
from toolwatch.sources.streams.codex import CodexReader
from toolwatch.sources.streams.reader import Reader
from toolwatch.sources.streams.recording import RecordingReader

READERS: tuple[type[Reader], ...] = (
    RecordingReader,
    ClaudeReader,
    CodexReader,
)
