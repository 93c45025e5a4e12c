"""Whether each model request is sent, held or answered in the provider's place. It decides, and does no I/O."""
