"""How every view words a time, a cost, a call and a run."""
