"""Events as a recording, and that as a playback on a clock that the test moves."""

from toolwatch.sources.files.playback import Playback
from toolwatch.sources.formats.stream import Stream
from toolwatch.store import encoding


class Clock:
    time = 0.0

    def __call__(self):
        return self.time


def recording(events):
    return encoding.header("2026-01-01T00:00:00+00:00") + encoding.encode_lines(events)


def playback_of(file, events, speed=None, clock=float):
    file.write(recording(events))
    file.seek(0)
    return Playback(Stream(file, "run.jsonl"), lambda event: None, speed, clock)


def settled(playback):
    playback.advance()
    while playback.behind:
        playback.advance()
    return playback.run
