"""One pane a file. Each draws only its visible rows, as a pure function of a `Frame` and its size."""
