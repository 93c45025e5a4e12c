"""What changed between two runs. `comparison.py` is the way in, and the other files each find one part of it."""
