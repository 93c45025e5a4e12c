"""Finding and masking secrets. `Masker` in `masker.py` is the way in. Standard library only."""
