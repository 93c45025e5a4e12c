"""What joins a source to a view: the bridge, the recording, settings and the life of the process."""
