"""Events, the progress channel, the compositor and run state: standard library only, no I/O."""
