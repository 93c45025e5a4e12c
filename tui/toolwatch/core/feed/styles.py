"""The names of the feed's styles, for code that must know them without loading `dataclasses`."""

STYLES = ("line", "feed")
