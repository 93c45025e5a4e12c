"""A command that runs as itself, with a probe in each of its Python processes."""
