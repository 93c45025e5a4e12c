"""The fold that makes a `Run` of events, and what can be read from one: standard library only, no I/O."""
