"""What every pane draws with. A pane draws only its visible rows, from a `Frame` and its own size."""
