"""Codex: what it prints (`exec_json`) and what it keeps on disk (`rollout`)."""
