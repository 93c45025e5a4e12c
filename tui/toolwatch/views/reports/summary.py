"""What happened, as text for the scrollback."""

from collections.abc import Iterator

from toolwatch.core.analysis.notes import Notes, subprocess_label
from toolwatch.core.analysis.timing import wall_time
from toolwatch.core.analysis.tree_order import in_tree_order
from toolwatch.core.feed.command_results import outputs_in
from toolwatch.core.feed.compositor import DASH
from toolwatch.core.feed.details import INTERRUPTED
from toolwatch.core.feed.failures import unwrapped
from toolwatch.core.model.call import Call
from toolwatch.core.model.group import FAILED
from toolwatch.core.model.output import DeliveredLine
from toolwatch.core.model.run import Run
from toolwatch.core.model.statistics import Statistics
from toolwatch.values.text import cut_at_word, keep_ends, plain, uncoloured
from toolwatch.views.reports.conversations import conversation_lines
from toolwatch.views.reports.findings import finding_lines
from toolwatch.views.reports.wrapping import wrapped
from toolwatch.views.wording import call_words, gate_words, run_words, words

_FAILURES_SHOWN = 10
_LAST_LINES = 5
_STACK_LINES = 20
_SLOWEST_SHOWN = 3
_TABLE_ROWS = 10
_LONG_RUN_S, _LONG_RUN_ROWS = 60, 20
_DEEPEST_INDENT = 20
_WIDTH = 200
_INDENT = "    "


def printed_lines(run: Run) -> list[str]:
    """What the program wrote outside its calls and has reached no file or pipe, for a view that kept it off screen."""
    lines = [uncoloured(line) for line in run.console if not isinstance(line, DeliveredLine)]
    if run.console.dropped and lines:
        lines.insert(0, f"({words.counted(run.console.dropped, 'earlier line')} not held; --record keeps them all)")
    return lines


def summary_lines(
    run: Run, *, every_call: bool = False, notices: bool = True, width: int | None = None
) -> Iterator[str]:
    """`width` is the terminal's, if the lines go to a terminal."""
    notes = Notes(run, run.latest)
    why_stopped = ["", *run.gate.reason.split("\n")] if run.gate.stopped_by and run.gate.reason else []
    yield from wrapped((*_heading(run), *why_stopped, *finding_lines(run, None if every_call else _TABLE_ROWS)), width)
    advised = not run.total and not run.requests and not run.error
    if advised:
        yield from wrapped(("", "No tool calls were seen.", *run_words.no_calls(run)), width)
    if run.total + run.requests >= _LONG_RUN_ROWS or (wall_time(run, None) or 0.0) >= _LONG_RUN_S:
        yield from _statistics(run, None if every_call else _TABLE_ROWS)
    yield from conversation_lines(run, width)
    if every_call and run.calls:
        yield ""
        for call in in_tree_order(run):
            yield "  " * min(call.depth, _DEEPEST_INDENT) + _call_line(call, notes, call_words.group(run, call))
    yield from _failures(run, notes, None if every_call else _FAILURES_SHOWN)
    if run.error:
        already_shown = run.traceback_printed and not every_call  # A watched run's console comes just before.
        error = call_words.folded_traceback(run.traceback) if run.traceback and not already_shown else run.error
        yield from ("", *error.rstrip().split("\n"))
    if answer := run.answer:
        yield from ("", "Answer:", *answer.split("\n"))
    if notices and (unsaid := [notice for notice in run.notices if not (advised and notice == run.no_probe)]):
        yield from ("", *(f"toolwatch: {notice}" for notice in unsaid))


def _heading(run: Run) -> Iterator[str]:
    state, ending = run_words.ending(run) if run.over else (INTERRUPTED, "So far")
    counts = [run_words.group_counts(run), *run_words.counts(run).values(), run_words.request_counts(run)]
    yield f"{words.STATE_GLYPHS[state]} {run.title}{run.title and ': '}{' · '.join(filter(None, [ending, *counts]))}"
    if run.calls and (shares := run_words.time_shares(run, None)):
        parts = (f"{label} {words.duration(seconds)} ({fraction:.0%})" for label, seconds, fraction in shares)
        yield "  Where the time went: " + " · ".join(parts)
    for figures in (run_words.time_totals(run, run.latest), run_words.usage_totals(run)):
        if figures:
            yield "  " + " · ".join(f"{label} {value}" for label, value in figures)
    if run.gate.limits:
        yield "  limits: " + " · ".join(map(gate_words.used, run.gate.limits))
    if replay := gate_words.replay_parts(run):
        yield "  " + " · ".join(replay)
    if len(slowest := run.slowest_of_all()[:_SLOWEST_SHOWN]) > 1:
        yield "  slowest: " + " · ".join(
            f"{call_words.label(call)} {words.duration(call.duration)}" for call in slowest
        )
    if inference := run_words.inference(run):
        yield f"  {inference}"
    yield from (f"  {limit}" for limit in run_words.limits_reached(run))
    if run.earlier_runs:
        yield f"  These figures are for {len(run.earlier_runs) + 1:,} runs in one file:"
        for end in (*run.earlier_runs, *([run.ending] if run.over else [])):
            state, ending = run_words.ending_of(end)
            error = DASH + cut_at_word(end.error.strip().rpartition("\n")[2], _WIDTH) if end.error else ""
            yield f"{_INDENT}{words.STATE_GLYPHS[state]} {end.title}{end.title and ': '}{ending}{error}"


def _statistics(run: Run, most: int | None) -> Iterator[str]:
    for heading, figures in (("tool", run.by_tool()), ("model", run.by_model())):
        if figures:
            yield from ("", *_table(heading, figures[:most]))
            if most is not None and len(figures) > most:
                yield f"  … and {words.counted(len(figures) - most, f'more {heading}')}"


def _table(heading: str, figures: list[Statistics]) -> Iterator[str]:
    """A column in which nothing is known is left out."""
    from rich.cells import cell_len, set_cell_size  # Slow to load, so not before the watched program has started.

    rows = [(cut_at_word(each.name, 40), *run_words.statistics_cells(each)) for each in figures]
    titles = (heading, *run_words.STATISTICS_COLUMNS)
    columns = [column for column in zip(titles, *rows, strict=True) if any(column[1:])]
    widths = [max(map(cell_len, column)) for column in columns]
    for name, *cells in zip(*columns, strict=True):
        aligned = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield "  ".join(["", set_cell_size(name, widths[0]), *aligned]).rstrip()


def _failures(run: Run, notes: Notes, most: int | None) -> Iterator[str]:
    """Errors come before interruptions, which are their consequence, and both before requests that were retried."""
    failed = sorted(
        (run.calls[key] for key in run.failures), key=lambda call: (_retried(call), call.state == INTERRUPTED)
    )
    failed_groups = {group.name: group for group in run.failed_groups()[:most]}
    by_group: dict[str, list[Call]] = {name: [] for name in failed_groups}
    for call in failed[:most]:
        by_group.setdefault(call.group if call.group in failed_groups else call_words.group(run, call), []).append(call)
    for group, calls in sorted(by_group.items(), key=lambda item: bool(item[0])):
        indent = "  " if group else ""
        if group:
            yield from ("", run_words.group_failure(failed_groups[group]) if group in failed_groups else f"{group}:")
        for call in calls:
            evidence = _evidence(call)
            if evidence or group or most is not None:  # With every call listed, a failure is repeated to say more.
                if not group:
                    yield ""
                yield indent + _call_line(call, notes)
                yield from (indent + _INDENT + keep_ends(line, 2 * _WIDTH) for line in evidence)
    if unlisted := run.group_outcomes[FAILED] - len(failed_groups):
        yield from ("", f"… and {words.counted(unlisted, f'more failed {run.group_kind}')}")
    if most is not None and (more := max(run.errors + run.interrupted + run.failed_requests, len(failed)) - most) > 0:
        yield from ("", f"… and {more:,} more that did not succeed")


def _retried(call: Call) -> bool:
    return call.request is not None and call.request.retried_after_s is not None


def _evidence(call: Call) -> list[str]:
    """A failed call's last output, its error where the row has no room for it, and where it was stuck."""
    returned = plain("\n".join(text.strip() for text in outputs_in(unwrapped(call.result)).values())).strip()
    lines = call.output.plain_lines(last=_LAST_LINES) or (
        returned.split("\n")[-_LAST_LINES:] if "\n" in returned else []
    )
    if call.request and call.request.refused:
        missed = call.request.difference is not None
        return [gate_words.difference(call.request), *gate_words.diff_lines(call.request)] if missed else []
    if call.error and call.error.strip() not in call_words.request_detail(call)[: _WIDTH // 2]:
        lines += call.error.strip().split("\n")[-_LAST_LINES:]
    if call.state == INTERRUPTED:
        if call.stack:
            stack = call_words.stack_lines(call.stack, fold_libraries=True)[-_STACK_LINES:]
            lines += ["last stack:", *(f"  {line}" for line in stack)]
        lines += (f"waiting for {subprocess_label(process)}: {process.command}" for process in call.subprocesses)
    return lines


def _call_line(call: Call, notes: Notes, group: str = "") -> str:
    detail = cut_at_word(call_words.request_detail(call) if call.failed else call_words.outcome(call), _WIDTH)
    asides = ", ".join(
        filter(None, [group, call_words.request_usage(call), words.duration(call.duration), *notes.on(call)])
    )
    glyph = words.STATE_GLYPHS[call.state]
    return f"{glyph} {call_words.label(call)}{detail and DASH + detail}{asides and f'  ({asides})'}"
