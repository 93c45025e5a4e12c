"""What draws a `Run`: the Textual app, the plain log, the summary and the Telegram message."""
