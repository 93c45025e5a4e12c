"""The one error that is the user's to fix."""


class UsageError(ValueError):
    """Bad usage or unreadable input. Its message is one line naming the cause; the command exits with 2."""
