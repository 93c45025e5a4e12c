"""From events to a `Run`. `fold.py` says what each type of event does."""
