"""A file as a source: followed as it is written, or played back. The readers are in `sources/formats/`."""
