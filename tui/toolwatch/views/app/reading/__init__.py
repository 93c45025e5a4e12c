"""What the text panes show. A call becomes a `Document` of sections, a section passages, and a passage rows."""
