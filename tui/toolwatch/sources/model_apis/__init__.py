"""Turning a program's HTTP exchanges with models into events.

`traffic` takes each step of an exchange from the probe. `request_events` reports a request's start, text and end.
`response_reader` reads the HTTP response, and the API's parser, listed in `apis`, fills in a `ParsedReply` from it.
"""
