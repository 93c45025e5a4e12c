"""The names of the file formats, for code that must know them without loading their readers."""

RECORDING_FORMAT = "toolwatch"
RECORDING_VERSION = 1

FORMATS = (RECORDING_FORMAT, "claude", "codex")
"""The choices of `--format`. An agent's name stands for both what it prints and what it keeps on disk."""
