"""A file as a source: followed as it is written, or played back."""
