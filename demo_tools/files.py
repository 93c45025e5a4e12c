"""The tools that work through a file."""

import csv
import gzip
import shutil
from pathlib import Path

from demo_tools.workspace import new_file, size_text, workspace
from toolwatch import emit_tool_progress

_STEPS = 50
_MAX_CHUNK = 2**20


def compress_file(path: str) -> str:
    """Write a gzip copy of a file beside it. The file itself stays as it is.

    path: the file to compress
    """
    space = workspace()
    source = space.existing(path)
    total, done = source.stat().st_size, 0
    with source.open("rb") as reader, new_file(source.with_name(f"{source.name}.gz")) as (target, file):
        shutil.copymode(source, target)
        with gzip.GzipFile(source.name, "wb", compresslevel=6, fileobj=file) as writer:
            while chunk := reader.read(min(total // _STEPS + 1, _MAX_CHUNK)):
                done += writer.write(chunk)
                emit_tool_progress(
                    f"packed {size_text(done)} of {size_text(total)}\r", progress=done / max(total, done)
                )
                space.pause(path, 1 / _STEPS)
    return f"{Path(path).with_name(target.name)}, {size_text(done)} to {size_text(target.stat().st_size)}"


def process_records(path: str) -> str:
    """Check that each row of a CSV file has a value in every column.

    path: a CSV file whose first row names the columns
    """
    space = workspace()
    with space.existing(path).open(encoding="utf-8-sig", errors="replace", newline="") as file:
        total = sum(1 for _ in csv.reader(file)) - 1
        if total < 0:
            raise ValueError(f"{path} is empty")
        file.seek(0)
        step, done, incomplete = total // _STEPS + 1, 0, 0
        for done, row in enumerate(csv.DictReader(file), 1):
            if missing := [column for column, value in row.items() if not value]:
                incomplete += 1
                emit_tool_progress(f"row {done:,} has no {missing[0]}", metadata={"stream": "stderr"})
            if done % step == 0:
                emit_tool_progress(f"checked {done:,} of {total:,} rows\r", progress=done / total)
                space.pause(path, step / total)
    emit_tool_progress(f"checked {done:,} rows", progress=1.0)
    return f"{done:,} rows, {incomplete} incomplete"
