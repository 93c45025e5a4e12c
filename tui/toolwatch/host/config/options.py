"""The options that `demo`, `run`, `view` and `watch()` share."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from toolwatch.gate.settings import GivenPrice
from toolwatch.usage_error import UsageError

UIS = ("full", "inline", "plain", "json")
NO_UI = "none"


class Options(NamedTuple):
    ui: str | None = None
    record: str | os.PathLike[str] | None = None
    force: bool = False
    exit_when_done: bool = False
    progress_style: str | None = None
    max_lines: int | None = None
    max_line_chars: int | None = None
    config: str | os.PathLike[str] | None = None
    channel: str | None = None
    history: bool = False
    otlp: str | None = None
    max_cost: float | None = None
    max_tokens: int | None = None
    max_requests: int | None = None
    max_repeats: int | None = None
    paused: bool = False
    price: Sequence[tuple[str, GivenPrice]] = ()
    replay: str | None = None
    on_miss: str | None = None
    live_from: int | None = None
    proxy: bool = False

    def refuse_to_record_over(self, source: str) -> None:
        with suppress(OSError):
            if self.record is not None and os.path.samefile(source, self.record):
                raise UsageError(f"--record would overwrite {source}, which is the input")
