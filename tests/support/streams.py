"""Running records through a stream's reader."""

import io
import json
import pickle
from importlib import import_module
from sys import version_info

from toolwatch import Run, fold
from toolwatch.sources.formats.opening import open_stream
from toolwatch.sources.formats.stream import Stream

zstd = import_module("compression.zstd" if version_info >= (3, 14) else "backports.zstd")


def read(reader, records, *, finish=True):
    """The run in `records`. The reader is pickled before each, as a replay may do at any point."""
    events = []
    for record in records:
        reader = pickle.loads(pickle.dumps(reader))
        events += reader.read(record)
    return fold(Run(), [*events, *(reader.finish() if finish else reader.caught_up())])


def json_lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(json_lines(*records))
    return path


def run_in(data):
    """The run in some bytes, or in the file at a path."""
    return fold(Run(), Stream(io.BytesIO(data), "run.jsonl") if isinstance(data, bytes) else open_stream(str(data)))


class Follower:
    """Follows a file without a thread: `catch_up` returns where the stream would wait for more."""

    def __init__(self, path):
        self.stream, self.run = open_stream(str(path), follow=True), Run()
        self.stream._wait = self._would_wait
        self.ended = False

    def catch_up(self):
        events = []
        try:
            for event in self.stream:
                events.append(event)
            self.ended = True
        except BlockingIOError:
            pass
        self.run = fold(self.run, events)
        return self.run

    def _would_wait(self):
        raise BlockingIOError


def tools(run):
    return [call for call in run.calls.values() if not call.request]


def requests(run):
    return [call for call in run.calls.values() if call.request]


def states(run):
    return {call.id: call.state for call in tools(run)}


def tokens(figures):
    return figures.input_tokens, figures.cached_tokens, figures.output_tokens


def plan_of(run):
    return [(line.text, line.state) for line in run.feed() if line.kind == "plan"]


def clock(second):
    return f"2026-03-01T12:{int(second // 60):02}:{second % 60:06.3f}Z"
