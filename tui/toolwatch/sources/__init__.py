"""What feeds the viewer: a command, a worker thread, or a file."""
