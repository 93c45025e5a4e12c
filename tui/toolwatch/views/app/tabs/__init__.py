"""The lower panel. Each tab is one file, and is listed in `detail.py`."""
