"""Putting the probe in place: in a command's process for good, or in the viewer's own for the length of a run."""

from __future__ import annotations

import atexit
import os
import sys

from toolwatch.probe.boot.watched_modules import LISTENERS, PROCESS_STARTERS
from toolwatch.probe.capture import uncaught
from toolwatch.probe.capture.descriptors import DescriptorReaders
from toolwatch.probe.capture.standard_streams import StandardStreams
from toolwatch.probe.capture.terminal_input import TerminalInput
from toolwatch.probe.hooking.imports import after_import
from toolwatch.probe.link.gate import gate
from toolwatch.probe.link.socket_link import SocketLink
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol import environment
from toolwatch.protocol.environment import RunStreams

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from toolwatch.probe.hooking.patches import Patches
    from toolwatch.probe.link.viewer import Link


class Probe:
    """Taps the standard streams at once. All else is loaded when the program imports what needs it."""

    def __init__(self, link: Link, streams: RunStreams) -> None:
        self._link, self._streams = link, streams
        self._undo: list[Callable[[], None]] = []
        self._patches: Patches | None = None
        self._first_call = iter([True])
        self._destinations = DescriptorReaders(streams.outputs)
        self._standard_streams = StandardStreams(self._destinations, self._undo)

    def __enter__(self) -> None:
        viewer.link, viewer.before_call = self._link, self._before_call
        viewer.after_last_call = self._standard_streams.release_own_streams
        viewer.has_keyboard = self._streams.viewer_answers
        self._standard_streams.tap_first_streams()
        terminal_input = TerminalInput(self._streams, self._undo)
        terminal_input.tap_standard_input()
        hooks: dict[str, Callable[[], object]] = {module: self._attacher(module) for module in LISTENERS}
        hooks |= {"getpass": terminal_input.tap_getpass, "toolwatch.probe.calls.tool_call": self._prepare_for_calls}
        self._imports = after_import(hooks)
        self._imports.__enter__()

    def __exit__(self, *exception: object) -> None:
        viewer.link, viewer.has_keyboard = None, False
        viewer.before_call = viewer.after_last_call = lambda: None
        self._imports.__exit__()
        if self._patches:
            self._patches.close()
        self.release_streams()

    def release_streams(self) -> None:
        self._standard_streams.release_own_streams()
        while self._undo:
            self._undo.pop()()

    def _attacher(self, module: str) -> Callable[[], None]:
        def attach() -> None:
            from toolwatch.probe.boot import attaching

            if viewer.link is self._link or gate.fails_closed:
                attaching.attach(module, self._loaded_patches())

        return attach

    def _prepare_for_calls(self) -> None:
        """This is part of importing `tool_call.py`, so no thread can make a call until it is done."""
        from toolwatch.probe.calls import across_threads
        from toolwatch.probe.capture import subprocess_hooks

        self._destinations.follow_redirections(self._loaded_patches())
        across_threads.attach(self._loaded_patches())
        subprocess_hooks.attach(self._loaded_patches(), self._streams)
        if sys.version_info >= (3, 12):
            from toolwatch.probe.named import monitor

            monitor.attach(self._loaded_patches())

    def _before_call(self) -> None:
        self._standard_streams.tap_new_streams()
        if next(self._first_call, False) and environment.READ_BY_VIEWER in self._streams.outputs.values():
            self._link.catch_up(wait=True)  # So that what was printed before this call is shown before it.

    def _loaded_patches(self) -> Patches:
        from toolwatch.probe.hooking.patches import Patches

        self._patches = self._patches or Patches()
        return self._patches


def start_in_this_process(folder: str) -> None:
    """Called by `boot/site/sitecustomize.py`, before the program's first line."""
    try:
        link = SocketLink(os.path.join(folder, environment.SOCKET_NAME), os.environ.get(environment.PARENT))
    except OSError:
        if gate.fails_closed:  # With no viewer to ask, the listeners of HTTP clients refuse each model request.
            clients = [module for module, listener in LISTENERS.items() if listener.startswith("http.")]
            after_import({module: _client_attacher(module) for module in clients}).__enter__()
        return
    probe = Probe(link, RunStreams.decode(os.environ.get(environment.STREAMS, "")))
    probe.__enter__()
    os.register_at_fork(before=link.before_fork, after_in_child=link.after_fork_in_child)
    atexit.register(_finish, probe, link)  # As the first, it runs after the program's threads and exit handlers.
    uncaught.print_without_own_frames()
    hooks = {module: _process_follower(module, link) for module in PROCESS_STARTERS}
    after_import(hooks | {"dotenv.main": _follow_dotenv}).__enter__()


def _client_attacher(module: str) -> Callable[[], None]:
    def attach() -> None:
        from toolwatch.probe.boot import attaching
        from toolwatch.probe.hooking.patches import Patches

        attaching.attach(module, Patches())

    return attach


def _process_follower(module: str, link: SocketLink) -> Callable[[], None]:
    def follow() -> None:
        from toolwatch.probe.calls import across_processes

        across_processes.follow(module, link)

    return follow


def _follow_dotenv() -> None:
    from toolwatch.probe.boot import dotenv_path

    dotenv_path.attach()


def _finish(probe: Probe, link: SocketLink) -> None:
    if crash := uncaught.crash():
        link.send_crash(*crash)
    link.close()
    probe.release_streams()  # What a `__del__` prints from now on is written only when its stream is dropped.
