"""Listening to model requests at the HTTP client."""
