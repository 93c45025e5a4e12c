"""One Telegram message that follows a run."""
