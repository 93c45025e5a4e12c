"""One reader per JSON Lines format. To add one, write its file and add it below."""

from toolwatch.sources.formats.claude import ClaudeReader
from toolwatch.sources.formats.codex import CodexReader
from toolwatch.sources.formats.reader import Reader
from toolwatch.sources.formats.recording import RecordingReader

READERS: tuple[type[Reader], ...] = (
    RecordingReader,
    ClaudeReader,
    CodexReader,
)
