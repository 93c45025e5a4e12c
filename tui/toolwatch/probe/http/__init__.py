"""Listening to model requests at the HTTP client.

Each client has a file of its name, listed in `boot/watched_modules.py`. It hands a request to `model_request.py`,
which reports it through `exchange.py`. Requests and replies are parsed in the viewer, in `sources/model_apis/`.
"""
