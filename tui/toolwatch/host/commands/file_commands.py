"""The commands that read a run from a file. Each returns its exit code, or raises `UsageError`."""

import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

from toolwatch import posix
from toolwatch.core.fold.fold import fold_checked
from toolwatch.core.model.run import UNLIMITED, Limits, Run
from toolwatch.core.source import Source
from toolwatch.host.config.options import Options
from toolwatch.host.garbage_collection import without_garbage_collection
from toolwatch.masking.masker import Masker
from toolwatch.protocol.checking import checked
from toolwatch.protocol.events import StreamEvent, cut_short
from toolwatch.sources.formats.opening import open_stream
from toolwatch.sources.formats.stream import Stream
from toolwatch.usage_error import USAGE_EXIT, UsageError
from toolwatch.views.reports.summary import summary_lines
from toolwatch.views.reports.summary_json import summary_json
from toolwatch.views.wording.glyphs import encode_for_screen

_SESSION_IDLE_S = 12 * 60 * 60
_WITHOUT_OUTPUT = UNLIMITED._replace(call_lines=10, console_lines=1)


def view(path: str | None, options: Options, format: str | None, follow: bool, speed: float | None) -> int:
    from toolwatch.host.setup import Setup
    from toolwatch.host.viewer import Viewer
    from toolwatch.sources.files.following import Following
    from toolwatch.sources.files.playback import Playback

    if follow and speed:
        raise UsageError("--follow shows a file as it is written, so it cannot be combined with --speed")
    path = _latest_runs(1)[0] if path is None else path
    is_ours = _is_still_going(path)
    follow = follow or (is_ours and not speed)
    options.refuse_to_record_over(path)
    setup = Setup(options)
    stream = open_stream(path, format, follow=follow, seekable=bool(speed))
    with setup:
        viewer = Viewer(setup, owns_process=True)
        source: Source
        if stream.seekable:
            source = viewer.show_file(lambda record: Playback(stream, record, speed))
        else:
            source = viewer.show_live(Following(stream, partial(_is_still_going, path) if is_ours else None))
    if source.dismissed_by and source.stopped_early:
        return 128 + source.dismissed_by
    return USAGE_EXIT if viewer.recording_failed else 0


def summary(path: str | None, format: str | None, as_json: bool, page: str | None, fail_on_error: bool) -> int:
    path = _latest_runs(1)[0] if path is None else path
    limits = UNLIMITED if as_json or page is not None else _WITHOUT_OUTPUT
    run = _read_run(path, format, limits, to_share=page is not None)
    if page is not None:
        from toolwatch.store.pages import write_page
        from toolwatch.views.reports.html.page import OPENING, html_page

        if os.path.realpath(page) == os.path.realpath(path):
            raise UsageError(f"{page} is the run that is being read; name another file after --html")
        write_page(page, html_page(run, os.path.expanduser("~")), OPENING)
    elif as_json:
        _write_out(summary_json(run))
    else:
        _write_out(f"{line}\n" for line in summary_lines(run, every_call=True, notices=False, width=_width()))
    return int(fail_on_error and run.went_wrong)


def diff(paths: list[str], as_json: bool, exit_code: bool) -> int:
    from toolwatch.core.analysis.diff.comparison import compare
    from toolwatch.views.reports.diff import diff_json, diff_lines

    if len(paths) not in (0, 2):
        raise UsageError("name two runs, or none to compare this folder's last two (see toolwatch diff --help)")
    a, b = paths or reversed(_latest_runs(2))
    comparison = compare(_read_run(a, None, _WITHOUT_OUTPUT), _read_run(b, None, _WITHOUT_OUTPUT))
    lines = (f"{line}\n" for line in diff_lines(comparison, a, b, _width()))
    _write_out([diff_json(comparison)] if as_json else lines)
    return int(exit_code and comparison.differs)


def runs(as_json: bool) -> int:
    from toolwatch.store.recent import recent_runs
    from toolwatch.views.reports.runs import run_lines, runs_json

    entries = list(recent_runs(os.getcwd()))
    lines = [runs_json(entries)] if as_json else run_lines(entries, os.getcwd(), time.time())
    _write_out(f"{line}\n" for line in lines)
    return 0


def pick_and_view() -> int:
    from toolwatch.store.recent import recent_runs
    from toolwatch.views.app.picker import pick_run

    entry = pick_run(recent_runs(os.getcwd()), os.getcwd())
    if entry is None:
        return 0
    # Nothing tells whether a coding agent has quit or only waits for its user, so a recent session is followed.
    may_go_on = entry.source != "toolwatch" and time.time() - os.path.getmtime(entry.path) < _SESSION_IDLE_S
    return view(entry.path, Options(), None, follow=may_go_on, speed=None)


def _width() -> int | None:
    return shutil.get_terminal_size().columns if os.isatty(1) else None


def _latest_runs(count: int) -> list[str]:
    from toolwatch.store import history

    paths = history.latest(os.getcwd(), count)
    if len(paths) < count:
        found = "only one run" if paths else "no run"
        raise UsageError(f"{found} of this folder is in the history; name a file, or make a run with toolwatch run")
    return paths


def _is_still_going(path: str) -> bool:
    if not posix.AVAILABLE or not os.path.isfile(path):
        return False
    from toolwatch.store import history

    return history.is_being_written(path)


def _read_run(path: str, format: str | None, limits: Limits, to_share: bool = False) -> Run:
    masker = Masker(os.environ)
    with without_garbage_collection():
        stream = open_stream(path, format, seekable=True)
        events: Iterable[StreamEvent] = chain.from_iterable(_checked_and_masked(stream, masker))
        if to_share:  # A recording may hold secrets that are known only now, or that only a later event gave away.
            events = [masked for event in list(events) for masked in masker.mask(event)]
        if _is_still_going(path):  # Its open calls are running, and the end of the file has not interrupted them.
            events = (event for event in events if event != cut_short())
        run = fold_checked(Run(limits, masker.mask_text(stream.title)), events)
    for notice in run.notices:
        print(f"toolwatch: {notice}", file=sys.stderr)
    return run


def _checked_and_masked(stream: Stream, masker: Masker) -> Iterator[list[StreamEvent]]:
    """Each step takes a whole batch, which is about a tenth quicker than taking each event through all the steps."""
    for batch in stream.batches():
        events = [usable for event in batch if (usable := checked(event))]
        yield events if stream.masked else [masked for event in events for masked in masker.mask(event)]


def _write_out(pieces: Iterable[str]) -> None:
    pieces = iter(pieces)
    try:
        while chunk := "".join(islice(pieces, 1_000)):
            posix.write_all(1, encode_for_screen(chunk, sys.stdout.encoding if sys.stdout else "ascii"))
    except BrokenPipeError:
        pass  # The reader, such as `head`, has all that it wants.
    except OSError as error:
        raise UsageError(f"cannot write to standard output: {error.strerror}") from None
