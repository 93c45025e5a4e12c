"""Where events come from: programs, frameworks and JSON Lines files."""
