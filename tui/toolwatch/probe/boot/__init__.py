"""Putting the probe in place before the program's first line. It begins in `site/sitecustomize.py`."""
