"""What runs inside the watched program. It needs only the standard library.

`startup.py` and the modules that it reaches load in every Python process, often one that never makes a call. They
import only what is built into the interpreter: that is quick, and a `queue.py` or `json.py` of the program's own
cannot get in the way. For the same reason they set `TYPE_CHECKING = False` and do not import `typing`.
"""
