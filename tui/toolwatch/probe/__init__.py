"""What runs inside the watched program. It needs only the standard library.

The probe imports at two moments only: before the program's first line, and while the program imports toolwatch or a
library that has a listener. At any other there may be no descriptor left, or the interpreter may be shutting down. So
imports stand at the top of a file, but for those of a listener's own library. `isolation.py` says what they give.

`startup.py` and the modules that it reaches load in every Python process, often one that never makes a call. To be
quick they import only modules that are written in C, and set `TYPE_CHECKING = False` in place of importing `typing`.
"""
