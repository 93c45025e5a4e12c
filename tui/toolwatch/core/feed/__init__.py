"""The compositor: the feed's lines, and the one line that says how a call is doing."""
