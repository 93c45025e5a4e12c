"""The JSON Lines formats that can be read. To add one, write a `FormatReader` and list it here."""

from toolwatch.sources.formats.claude.stream_json import ClaudeStreamReader
from toolwatch.sources.formats.claude.transcript import ClaudeTranscriptReader
from toolwatch.sources.formats.codex.exec_json import CodexExecReader
from toolwatch.sources.formats.codex.rollout import CodexRolloutReader
from toolwatch.sources.formats.format_reader import FormatReader
from toolwatch.sources.formats.recording import RecordingReader

READERS: tuple[type[FormatReader], ...] = (
    RecordingReader,
    ClaudeTranscriptReader,
    ClaudeStreamReader,
    CodexExecReader,
    CodexRolloutReader,
)
