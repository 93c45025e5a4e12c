"""`make screenshots`: record the demo, then have the real app draw chosen moments of it as SVG."""

import asyncio
import subprocess
import sys
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from textual.theme import Theme

from tests.support.still import app_at
from toolwatch import StreamEvent, StreamEventType
from toolwatch.sources.formats.stream import Stream
from toolwatch.views.app.drawing.theme import DARK, LIGHT

_LOCAL_PATHS = {
    sys.executable: "python",
    f"{Path(__file__).resolve().parents[1]}/": "",
    f"{sys.base_prefix}/lib/": "",
}
"""They are in commands, tracebacks and stacks, and must not be in a picture."""


def recorded(scenario: str) -> list[StreamEvent]:
    command = [sys.executable, "-m", "toolwatch", "demo", scenario, "--ui", "json", "--no-history"]
    recording = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    for path, shown in _LOCAL_PATHS.items():
        recording = recording.replace(path.encode(), shown.encode())
    return list(Stream(BytesIO(recording), scenario))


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
    picture = picture.replace(
        "<svg ", '<svg xml:space="preserve" ', 1
    )  # Or librsvg drops the spaces that begin a span.
    Path(__file__).with_name(f"{name}.svg").write_text(picture, encoding="utf-8")


async def main() -> None:
    release, stuck = recorded("default"), recorded("stuck")
    auditing = first(release, StreamEventType.TOOL_CALL_START, "process_records")
    await draw("running", release, auditing + 1.8, (150, 29), [])
    await draw("timeline", release, first(release, StreamEventType.RUN_END), (120, 22), ["2", "enter"])
    await draw("failure", release, first(release, StreamEventType.ERROR) + 0.2, (80, 24), ["e"], LIGHT)
    await draw("stuck", stuck, first(stuck, StreamEventType.CALL_STACK) + 2, (150, 24), [])


if __name__ == "__main__":
    asyncio.run(main())
