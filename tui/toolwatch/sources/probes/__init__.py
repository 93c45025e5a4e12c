"""The viewer's side of the probes in `toolwatch/probe/`: it turns their reports into the events of a run."""
