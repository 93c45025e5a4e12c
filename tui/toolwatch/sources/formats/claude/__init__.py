"""Claude Code: what it prints (`stream_json`) and what it keeps on disk (`transcript`)."""
