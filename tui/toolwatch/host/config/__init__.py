"""The options, and the settings that a bot file gives."""
