"""How every view words a time, a count or a call's arguments. All of it is plain text."""

import json
from typing import Any

from toolwatch.core.compositor import DONE, ERROR, GLYPHS, INTERRUPTED, RUNNING
from toolwatch.core.run import Call, Run
from toolwatch.core.text import one_line
from toolwatch.core.timing import wall_time
from toolwatch.core.values import MASK, as_text

NO_CALLS = (
    "toolwatch sees the tools of PraisonAI, LangChain, LangGraph, Pydantic AI, the OpenAI Agents SDK and MCP.",
    "For a loop of your own, put toolwatch's @tracked on each tool.",
)
STATE_GLYPHS = GLYPHS | {INTERRUPTED: GLYPHS[ERROR]}

_STATE_WORDS = {RUNNING: "running", DONE: "done", ERROR: "failed", INTERRUPTED: "interrupted"}
_TELLING = ("command", "cmd", "query", "pattern", "url", "file_path", "path", "file", "filename", "description", "name")


def clock(seconds: float | None) -> str:
    """`0:42` or `1:02:03`; nothing where the time is unknown."""
    if seconds is None:
        return ""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def duration(seconds: float | None) -> str:
    """`12 ms`, `4.2 s` or, from a minute, the clock."""
    if seconds is None or seconds >= 59.95:
        return clock(None if seconds is None else round(seconds))
    return f"{seconds * 1000:.0f} ms" if seconds < 0.0995 else f"{seconds:.1f} s"


def percent(fraction: float | None) -> str:
    """Rounded down, so that 100% means all."""
    return "" if fraction is None else f"{int(fraction * 100 + 1e-9)}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def counts(run: Run) -> dict[str, str]:
    """`12 done` and its like, by state, for each state that has calls."""
    return {state: f"{count:,} {_STATE_WORDS[state]}" for state, count in run.counts.items() if count}


def ending(run: Run) -> tuple[str, str]:
    """The state that a finished run is drawn in, and its words."""
    code = f" with exit code {run.exit_code}" if run.exit_code else ""
    if run.error:
        return ERROR, f"Failed{code}"
    if run.cut_short or run.exit_code in (129, 130, 143) or (run.exit_code is None and run.interrupted):
        return INTERRUPTED, "Stopped before the end"
    return (ERROR, f"Ended{code}") if code else (DONE, "Finished")


def telling_argument(call: Call) -> str:
    """The one argument that best tells this call from its siblings."""
    arguments = call.arguments
    if isinstance(arguments, dict):
        shown = [value for value in arguments.values() if value not in (MASK, None, "")]
        named = [arguments[name] for name in _TELLING if arguments.get(name) in shown]
        arguments = next(iter(named + [value for value in shown if isinstance(value, str)] + shown), None)
    return "" if arguments is None else one_line(as_text(arguments)[:200])


def signature(call: Call) -> str:
    """`scan(shelf="north")`"""
    if isinstance(call.arguments, dict):
        inside = ", ".join(f"{name}={_literal(value)}" for name, value in call.arguments.items())
    else:
        inside = "" if call.arguments is None else _literal(call.arguments)
    return one_line(f"{call.name}({inside})")


def totals(run: Run, now: float | None) -> list[tuple[str, str]]:
    """The run's figures as labels and values, leaving out what its source did not give."""
    wall, timing, usage = wall_time(run, now), run.timing, run.usage
    rows = [] if wall is None else [("wall time", duration(wall))]
    if timing.since is not None:
        unsettled = max((now or timing.since) - timing.since, 0.0) if timing.working > 0 else 0.0
        rows.append(("tool time", duration(timing.tool_s + timing.working * unsettled)))
        rows.append(("no tool running", duration(max((wall or 0.0) - timing.busy_s - unsettled, 0.0))))
        rows.append(("peak concurrency", f"{timing.peak:,}"))
    if "input_tokens" in usage or "output_tokens" in usage:
        rows.append(("tokens", f"{usage.get('input_tokens', 0):,.0f} in, {usage.get('output_tokens', 0):,.0f} out"))
    if "cost_usd" in usage:
        rows.append(("cost", f"${usage['cost_usd']:.4f}"))
    return rows


def shed(count: int) -> str:
    return f"{counted(count, 'piece')} of output shed while the viewer was stalled"


def limits_reached(run: Run) -> list[str]:
    said = []
    if dropped := run.total - len(run.calls):
        said.append(f"{counted(dropped, 'older call')} no longer held")
    if run.shed:
        said.append(shed(run.shed))
    return said


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
