"""A run as text or JSON: the plain log, the summary, the diff and the list of runs."""
