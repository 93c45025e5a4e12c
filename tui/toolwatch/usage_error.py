"""The error for bad usage. It has a module of its own so that the command line loads quickly."""

USAGE_EXIT = 2


class UsageError(ValueError):
    """Bad usage, or a file that cannot be read or written. Its message is one line naming the cause."""
