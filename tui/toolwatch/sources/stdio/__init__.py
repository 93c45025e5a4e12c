"""The standard streams of a watched program, and turning what is written to them into lines."""
