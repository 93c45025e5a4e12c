"""Questions about a `Run`, answered as plain data."""
