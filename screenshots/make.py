"""`make screenshots`: record the demo, then have the real app draw chosen moments of it as SVG."""

import asyncio
import subprocess
import sys
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from textual.theme import Theme

from tests.support.still import app_at
from toolwatch import StreamEvent
from toolwatch.sources.formats.stream import Stream
from toolwatch.views.app.theme import DARK, LIGHT


def recorded(scenario: str) -> list[StreamEvent]:
    command = [sys.executable, "-m", "toolwatch", "demo", scenario, "--ui", "json"]
    recording = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    checkout = bytes(Path(__file__).resolve().parents[1]) + b"/"  # It is in every traceback.
    return list(Stream(BytesIO(recording.replace(checkout, b"")), scenario))


async def draw(
    name: str, events: list[StreamEvent], part: float, size: tuple[int, int], keys: Sequence[str], theme: Theme = DARK
) -> None:
    """The screen when `part` of the run's time has passed, and `keys` have been pressed."""
    times = [event.timestamp for event in events if event.timestamp is not None]
    now = times[-1] - (1 - part) * (times[-1] - times[0])
    app = app_at(now, [event for event in events if (event.timestamp or 0) <= now], theme=theme)
    async with app.run_test(size=size) as pilot:
        await pilot.press(*keys)
        await pilot.pause()
        Path(__file__).with_name(f"{name}.svg").write_text(app.export_screenshot(simplify=True), encoding="utf-8")


async def main() -> None:
    release, stuck = recorded("default"), recorded("stuck")
    await draw("running", release, 0.76, (140, 27), [])
    await draw("timeline", release, 1, (120, 29), ["2"])
    await draw("failure", release, 0.26, (80, 24), ["e"], LIGHT)
    await draw("stuck", stuck, 0.9, (140, 20), [])


if __name__ == "__main__":
    asyncio.run(main())
