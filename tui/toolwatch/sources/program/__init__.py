"""What a command and a worker thread share: their streams, their start and their end."""
