"""Tool calls: reporting one, and knowing which one the running code belongs to."""
