"""The error for bad usage. It has a module of its own so that the command line loads quickly."""


class UsageError(ValueError):
    """Bad usage or unreadable input. Its message is one line naming the cause; the command exits with 2."""
