"""Finding and masking secrets. `Masker` in `masker.py` is the way in. Standard library only.

An event goes down this table once, and no module calls one above it.

| Module | Does |
|---|---|
| `masker.py` | takes an event apart, and puts it together again |
| `pieces.py` | masks output and deltas, where a secret may lie across two events |
| `data.py` | masks the other fields: whole texts and JSON data |
| `search.py` | asks each of the next four once where a text has secrets |
| `shapes.py` | finds them by their own shape: `ghp_...` |
| `options.py` | by the option before them: `--token S` |
| `assignments.py` | by the name before them: `password = S` |
| `known.py` | by their value, once that has been seen |
| `names.py` | says whether a name is a secret's |
"""
