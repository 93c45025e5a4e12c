"""The state that every view draws: a `Run`, with its calls, requests, groups and totals."""
