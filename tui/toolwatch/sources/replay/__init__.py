"""Answering model requests from a recording.

| Module | Does |
|---|---|
| `keeper.py` | makes the `model_reply` event of each exchange, in every run |
| `digests.py` | says which requests are the same, without keeping what they say |
| `bodies.py` | stores a reply's body, with holes for what must not or need not be stored |
| `reply_secrets.py` | finds the secrets in a reply, across its deltas |
| `packing.py` | compresses what is stored |
| `recorded.py` | reads all that from a recording |
| `replay.py` | is the gate's policy: it finds each request's reply |
| `difference.py` | words what differs at a miss |
| `provider_keys.py` | stands in for keys that are not set |
"""
