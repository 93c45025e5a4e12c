"""`make screenshots`: record the demo and `programs/`, then have the real app draw chosen moments as SVG."""

import asyncio
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing
from io import BytesIO
from pathlib import Path

from textual.theme import Theme

from tests.support.browser import CHROMIUM, take_picture
from tests.support.still import app_at
from tests.support.terminal import COMMAND, Terminal, environment
from toolwatch import StreamEvent, StreamEventType
from toolwatch.sources.formats.stream import Stream
from toolwatch.views.app.drawing.theme import DARK, LIGHT

_HERE = Path(__file__).resolve().parent
_LOCAL_PATHS = {
    sys.executable: "python",
    f"{_HERE.parent}/": "",
    f"{sys.base_prefix}/lib/": "",
}
"""They are in commands, tracebacks and stacks, and must not be in a picture."""


def toolwatch(folder: Path, *arguments: str) -> bytes:
    """What the command prints. The folder stands for the user's home, so that a report calls it `~`."""
    env = environment(HOME=str(folder), TOOLWATCH_HISTORY="0")
    done = subprocess.run([COMMAND, *arguments], cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    if done.returncode > 1:
        sys.exit(f"toolwatch {' '.join(arguments)} ended with exit code {done.returncode}")
    return done.stdout


def events_of(recording: bytes, folder: Path) -> list[StreamEvent]:
    for path, shown in (_LOCAL_PATHS | {f"{folder}/": "", str(folder): "."}).items():
        recording = recording.replace(path.encode(), shown.encode())
    return list(Stream(BytesIO(recording), "recording"))


def recorded(folder: Path, command: str, *arguments: str) -> list[StreamEvent]:
    return events_of(toolwatch(folder, command, "--ui", "json", *arguments), folder)


def recorded_to_question(folder: Path, hint: str, command: str, *arguments: str) -> list[StreamEvent]:
    """A run up to the question that offers `hint`. Only a view with keys asks, so this one runs on a terminal."""
    recording = folder / "asked.jsonl"
    options = "--no-history", "--force", "--record", recording.name
    with closing(Terminal([COMMAND, command, *options, *arguments], cwd=folder)) as terminal:
        terminal.shows(hint)
        terminal.until(lambda: b'"asking"' in recording.read_bytes())
        events = events_of(recording.read_bytes(), folder)
        terminal.process.terminate()
        terminal.exit_code()
    return [event for event in events if event.type is not StreamEventType.RUN_END]  # Reading the file added an end.


def last_time(events: list[StreamEvent]) -> float:
    return max(event.timestamp or 0 for event in events)


def first(events: list[StreamEvent], kind: StreamEventType, tool: str | None = None) -> float:
    """The time of the first event of a kind. Moments are counted from events, since start-up time varies."""
    return next(
        event.timestamp
        for event in events
        if event.type is kind and event.timestamp is not None and tool in (None, (event.tool_call or {}).get("name"))
    )


async def draw(
    name: str, events: list[StreamEvent], now: float, size: tuple[int, int], keys: Sequence[str], theme: Theme = DARK
) -> None:
    """The screen at the time `now`, once `keys` have been pressed."""
    app = app_at(now, [event for event in events if (event.timestamp or 0) <= now], theme=theme)
    async with app.run_test(size=size) as pilot:
        await pilot.press(*keys)
        await pilot.pause()
        picture = app.export_screenshot(simplify=True)
    # Without this, librsvg drops the spaces that begin a span.
    picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
    (_HERE / f"{name}.svg").write_text(picture, encoding="utf-8")


async def draw_demos(folder: Path) -> None:
    release, stuck = recorded(folder, "demo"), recorded(folder, "demo", "stuck")
    auditing = first(release, StreamEventType.TOOL_CALL_START, "process_records")
    await draw("running", release, auditing + 1.8, (150, 29), [])
    await draw("timeline", release, first(release, StreamEventType.RUN_END), (120, 22), ["2", "enter"])
    await draw("failure", release, first(release, StreamEventType.ERROR) + 0.2, (80, 24), ["e"], LIGHT)
    await draw("stuck", stuck, first(stuck, StreamEventType.CALL_STACK) + 2, (150, 24), [])


async def draw_cost(folder: Path) -> None:
    costly = recorded(folder, "demo", "costly", "--record", "costly.jsonl")
    await draw("findings", costly, last_time(costly), (150, 36), ["f"])


async def draw_limit(folder: Path) -> None:
    loop = recorded_to_question(folder, "raise it", "demo", "loop", "--max-repeats", "3")
    await draw("limit", loop, last_time(loop) + 2, (120, 26), [])


async def draw_replay(folder: Path) -> None:
    script = Path(shutil.copy(_HERE / "programs/invoices.py", folder))
    recorded(folder, "run", "--record", "failed.jsonl", script.name)
    script.write_text(script.read_text().replace("float(amount)", 'float(amount.replace(",", ""))'))
    replay = recorded_to_question(folder, "go live", "run", "--replay", "failed.jsonl", script.name)
    await draw("replay", replay, last_time(replay) + 2, (120, 28), [])


async def draw_eval(folder: Path) -> None:
    shutil.copy(_HERE / "programs/refunds.py", folder / "test_refunds.py")
    cases = recorded(folder, "run", "-m", "pytest", "test_refunds.py")
    await draw("conversations", cases, last_time(cases), (150, 22), ["7"])


def photograph_report(folder: Path) -> None:
    """The HTML report of the run that `draw_cost` recorded."""
    if not CHROMIUM:
        print("report.png stays as it is, since chromium is not on PATH", file=sys.stderr)
        return
    toolwatch(folder, "summary", "costly.jsonl", "--html", "report.html")
    take_picture((folder / "report.html").as_uri(), _HERE / "report.png")


async def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        for draw_pictures in (draw_demos, draw_cost, draw_limit, draw_replay, draw_eval):
            await draw_pictures(folder)
        photograph_report(folder)


if __name__ == "__main__":
    asyncio.run(main())
