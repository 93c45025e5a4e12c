"""The terminal emulator behind the Terminal tab."""
