"""When the program's first line runs."""

from time import perf_counter

from benchmarks.programs import leave

leave({"run_end": 1}, first_line_at=perf_counter())
