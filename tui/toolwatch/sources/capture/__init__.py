"""The watched program's standard streams: what it prints becomes events, and what it asks becomes questions."""
