"""One reader per JSON Lines format. To add one, write its file and add it below; `opening.py` is the way in."""

from toolwatch.sources.formats.claude.stream_json import ClaudeStreamReader
from toolwatch.sources.formats.claude.transcript import ClaudeTranscriptReader
from toolwatch.sources.formats.codex.exec_json import CodexExecReader
from toolwatch.sources.formats.codex.rollout import CodexRolloutReader
from toolwatch.sources.formats.format_reader import Reader
from toolwatch.sources.formats.recording import RecordingReader

READERS: tuple[type[Reader], ...] = (
    RecordingReader,
    ClaudeTranscriptReader,
    ClaudeStreamReader,
    CodexExecReader,
    CodexRolloutReader,
)
