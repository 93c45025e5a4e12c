"""The commands that run something. Each returns its exit code, or raises `UsageError` before anything has run."""

import os
import signal
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from toolwatch import posix
from toolwatch.gate.settings import STOPPED_EXIT
from toolwatch.host.config.options import Options
from toolwatch.host.setup import Setup
from toolwatch.sources.command.command_line import resolve
from toolwatch.sources.command.launch import Launch
from toolwatch.usage_error import UsageError

if TYPE_CHECKING:
    from toolwatch.host.live_source import LiveSource
    from toolwatch.sources.program import Program


def run(words: Sequence[str], is_module: bool, options: Options, fail_on_error: bool) -> int:
    if not posix.AVAILABLE:
        raise UsageError("toolwatch run needs Linux, macOS or WSL; elsewhere, call toolwatch.watch() in the program")
    command_line = resolve(words, is_module)
    options.refuse_to_record_over(words[0])
    with (
        Setup(options) as setup,
        Launch(command_line, setup.program_streams(), setup.gate_settings, options.proxy) as launch,
    ):
        setup.command = ["-m", *words] if is_module else words
        setup.before_forced_exit.append(launch.close)
        # Only now, so that the command starts before the viewer has loaded.
        from toolwatch.host.viewer import Viewer
        from toolwatch.sources.command.command import Command

        command = Command(launch)
        live = Viewer(setup, owns_process=True).show_live(command)
    exit_code = _exit_code(live, command)
    if exit_code == 128 + signal.SIGINT:
        setup.signals.die_of_ctrl_c()
    return exit_code or int(fail_on_error and live.run.went_wrong)


def demo(scenario: str, options: Options) -> int:
    from demo_tools.scenarios import SCENARIOS
    from toolwatch.host.viewer import Viewer
    from toolwatch.sources.worker.worker import Worker

    if scenario not in SCENARIOS:
        raise UsageError(f"no scenario named {scenario!r}; choose from {', '.join(SCENARIOS)}")
    title = "demo" if scenario == "default" else f"demo {scenario}"
    with Setup(options) as setup:
        worker = Worker(SCENARIOS[scenario], title, setup.program_streams(), setup.gate_settings, ends_children=True)
        live = Viewer(setup, owns_process=True).show_live(worker)
    exit_code = _exit_code(live, worker)
    was_stopped = live.stopped_early or worker.stopped_by_gate
    if was_stopped and sum(not thread.daemon for thread in threading.enumerate()) > 1:
        os._exit(exit_code)  # The interpreter would wait for ever on a blocked tool.
    return exit_code


def _exit_code(live: "LiveSource", program: "Program") -> int:
    if program.stopped_by_gate:
        return STOPPED_EXIT
    return 128 + live.dismissed_by if live.stopped_early and live.dismissed_by else program.exit_code
