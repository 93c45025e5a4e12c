"""The tools and scenarios behind `toolwatch demo`."""
