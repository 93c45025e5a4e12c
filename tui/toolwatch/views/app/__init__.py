"""The Textual app. It owns no run state: each frame it asks its subject for a `Run` and a time, and draws them."""
