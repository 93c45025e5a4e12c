"""What each command does. Each returns its exit code, or raises `UsageError` before anything has run."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice

from toolwatch import posix
from toolwatch.core.errors import UsageError
from toolwatch.core.fold import fold
from toolwatch.core.run import UNLIMITED, Run
from toolwatch.host.following import Following
from toolwatch.host.in_thread import InThread
from toolwatch.host.interpreter import exit_now
from toolwatch.host.options import Options
from toolwatch.host.program import Program
from toolwatch.host.replay import Replay
from toolwatch.host.viewer import Viewer
from toolwatch.sources.formats.opening import open_stream
from toolwatch.sources.script import Script, exit_code_of
from toolwatch.views.glyphs import encode_for_screen
from toolwatch.views.summary import summary_json, summary_lines

_LAST_LINES_KEPT = 10


def demo(scenario: str, options: Options) -> int:
    from demo_tools.scenarios import SCENARIOS

    if scenario not in SCENARIOS:
        raise UsageError(f"no scenario named {scenario!r}; choose from {', '.join(SCENARIOS)}")
    title = "demo" if scenario == "default" else f"demo {scenario}"
    return _watch_program(options, lambda viewer: _in_thread(SCENARIOS[scenario], title, viewer))


def run(script: Script, options: Options, isolate: bool) -> int:
    script.check()
    _refuse_to_record_over(script.target, options)
    return _watch_program(options, lambda viewer: _in_thread(script.run, script.title, viewer))


def view(path: str, options: Options, format: str | None, follow: bool, speed: float | None) -> int:
    if follow and speed:
        raise UsageError("--follow shows a file as it is written, so it cannot be combined with --speed")
    _refuse_to_record_over(path, options)
    viewer = Viewer(options, owns_process=True)
    stream = open_stream(path, format, follow=follow, seekable=bool(speed))
    with viewer.opened():
        recorders = viewer.recorders
        source = Replay(stream, recorders, speed) if stream.seekable else Following(stream, recorders)
        viewer.show(source)
    return 128 + source.dismissed_by if source.dismissed_by and source.stopped_early else 0


def summary(path: str, format: str | None, as_json: bool) -> int:
    limits = UNLIMITED if as_json else UNLIMITED._replace(call_lines=_LAST_LINES_KEPT, console_lines=1)
    stream = open_stream(path, format, seekable=True)
    gc.disable()  # A run holds no cycles, and scanning it again and again as it grows is slow.
    try:
        run = fold(Run(limits, stream.title), stream)
    finally:
        gc.enable()
    for notice in run.notices:
        print(f"toolwatch: {notice}", file=sys.stderr)
    _write_out(
        summary_json(run) if as_json else (f"{line}\n" for line in summary_lines(run, every_call=True, notices=False))
    )
    return 0


def _in_thread(main: Callable[[], object], title: str, viewer: Viewer) -> Program:
    return InThread(lambda: exit_code_of(main), title, viewer.recorders, viewer.plumbing, owns_process=True)


def _watch_program(options: Options, make: Callable[[Viewer], Program]) -> int:
    viewer = Viewer(options, owns_process=True)
    with viewer.opened():
        program = make(viewer)
        viewer.show(program)
    if program.exits_at_once:
        exit_now(program.exit_code)
    if not (program.stopped_early and program.dismissed_by):
        return program.exit_code
    if threading.active_count() > 1 + sum(thread.daemon for thread in threading.enumerate()):
        exit_now(128 + program.dismissed_by)  # The interpreter would wait for ever on a blocked tool.
    return 128 + program.dismissed_by


def _refuse_to_record_over(source: str, options: Options) -> None:
    with suppress(OSError):
        if options.record is not None and os.path.samefile(source, options.record):
            raise UsageError(f"--record would overwrite {source}, which is the input")


def _write_out(pieces: Iterable[str]) -> None:
    pieces = iter(pieces)
    with suppress(BrokenPipeError):
        while chunk := "".join(islice(pieces, 1_000)):
            posix.write_all(1, encode_for_screen(chunk, sys.stdout.encoding))
