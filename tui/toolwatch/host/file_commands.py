"""The commands that read a run from a file. Each returns its exit code, or raises `UsageError`."""

import gc
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from toolwatch import posix
from toolwatch.core.checking import checked
from toolwatch.core.errors import UsageError
from toolwatch.core.fold import fold_checked
from toolwatch.core.masking import Masker
from toolwatch.core.run import UNLIMITED, Limits, Run
from toolwatch.core.source import Source
from toolwatch.host.options import Options
from toolwatch.sources.formats.opening import open_stream
from toolwatch.views.glyphs import encode_for_screen
from toolwatch.views.summary import summary_json, summary_lines

_WITHOUT_OUTPUT = UNLIMITED._replace(call_lines=10, console_lines=1)


def view(path: str, options: Options, format: str | None, follow: bool, speed: float | None) -> int:
    from toolwatch.host.setup import Setup
    from toolwatch.host.viewer import Viewer
    from toolwatch.sources.following import Following
    from toolwatch.sources.replay import Replay

    if follow and speed:
        raise UsageError("--follow shows a file as it is written, so it cannot be combined with --speed")
    options.refuse_to_record_over(path)
    setup = Setup(options)
    stream = open_stream(path, format, follow=follow, seekable=bool(speed))
    with setup:
        viewer = Viewer(setup, owns_process=True)
        source: Source
        if stream.seekable:
            source = viewer.show_file(lambda record: Replay(stream, record, speed))
        else:
            source = viewer.show_live(Following(stream))
    return 128 + source.dismissed_by if source.dismissed_by and source.stopped_early else 0


def summary(path: str, format: str | None, as_json: bool, fail_on_error: bool) -> int:
    run = _read_run(path, format, UNLIMITED if as_json else _WITHOUT_OUTPUT)
    if as_json:
        write_out(summary_json(run))
    else:
        write_out(f"{line}\n" for line in summary_lines(run, every_call=True, notices=False))
    return int(fail_on_error and run.errors > 0)


def _read_run(path: str, format: str | None, limits: Limits) -> Run:
    stream, masker = open_stream(path, format, seekable=True), Masker()
    masker.learn_environment(os.environ)
    events = (masked for event in stream if (usable := checked(event)) for masked in masker.mask(usable))
    gc.disable()  # A run holds no cycles, and scanning it again and again as it grows is slow.
    try:
        run = fold_checked(Run(limits, stream.title), events)
    finally:
        gc.enable()
    for notice in run.notices:
        print(f"toolwatch: {notice}", file=sys.stderr)
    return run


def write_out(pieces: Iterable[str]) -> None:
    pieces = iter(pieces)
    with suppress(BrokenPipeError):
        while chunk := "".join(islice(pieces, 1_000)):
            posix.write_all(1, encode_for_screen(chunk, sys.stdout.encoding))
