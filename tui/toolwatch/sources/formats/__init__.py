"""Reading recordings and other agents' files as events.

`opening` opens a file, and `stream` reads it in chunks. `json_records` finds the JSON objects in them, and
`reader_dispatch` hands those to the reader of their format. `known_formats` lists the readers.
"""
