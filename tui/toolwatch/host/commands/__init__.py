"""What each command of `toolwatch` does, and `watch()`."""
