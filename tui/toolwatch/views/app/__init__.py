"""The Textual app. It owns no run state: each frame it asks its source for a `Run` and a time, and draws them."""
