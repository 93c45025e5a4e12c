"""What a command and a worker thread share: the streams, and turning a probe's reports into events."""
