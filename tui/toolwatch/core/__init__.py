"""Events, their masking, and the fold that makes a run of them: standard library only, no I/O."""
