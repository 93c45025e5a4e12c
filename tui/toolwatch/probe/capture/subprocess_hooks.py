"""Making a tool's subprocess part of its call: the hooks in `subprocess`, `asyncio` and `os.system`."""

import inspect
import os
import sys
from collections.abc import Callable
from typing import Any

from toolwatch.probe.calls.tool_call import ToolCall, current_call
from toolwatch.probe.capture.inheriting import own_variables
from toolwatch.probe.capture.pipe_reads import TappedChunks
from toolwatch.probe.capture.subprocess_routing import ToolSubprocess, command_line
from toolwatch.probe.hooking.attributes import replace_in_os
from toolwatch.probe.hooking.imports import after_import
from toolwatch.probe.hooking.own_frames import hide_own_frame
from toolwatch.probe.hooking.patches import Patches
from toolwatch.probe.link.socket_link import SocketLink
from toolwatch.probe.link.viewer import viewer
from toolwatch.probe.turns.inferred_calls import InferredCall, call_for_subprocess
from toolwatch.probe.turns.turn import open_turns
from toolwatch.protocol import environment
from toolwatch.protocol.environment import RunStreams

_Function = Callable[..., Any]
_CHILD = "_toolwatch_child"
_ASK_ABOUT_THE_SYSTEM = ("platform.", "uuid.", "ctypes.util.", "_osx_support.", "distro.")
_FETCH_CREDENTIALS = ("botocore.credentials.", "google.auth.", "azure.identity.")
_NOT_THE_TOOLS = _ASK_ABOUT_THE_SYSTEM + _FETCH_CREDENTIALS
"""Modules whose subprocesses an SDK starts for itself, such as `uname -p` or a command that prints a token."""


def attach(patches: Patches, streams: RunStreams) -> None:
    if os.name != "posix":
        return
    patches.callback(replace_in_os("system", _running_a_shell))
    hooks = {
        "subprocess": lambda: _attach_to_popen(patches, streams),
        "asyncio.base_subprocess": lambda: _attach_to_asyncio(patches),
    }
    patches.enter_context(after_import(hooks))


def _attach_to_popen(patches: Patches, streams: RunStreams) -> None:
    popen = sys.modules["subprocess"].Popen
    if popen.__module__ != "subprocess":  # gevent's class, in place of the standard one.
        return

    def starting(real: _Function) -> _Function:
        names = list(inspect.signature(real).parameters)[1:]

        def start(process: Any, *args: Any, **kwargs: Any) -> None:
            link, child = viewer.link, None
            if link:
                is_understood = len(args) <= len(names) and not kwargs.keys() & names[: len(args)]
                settings = dict(zip(names, args, strict=False), **kwargs)
                if variables := own_variables(settings):
                    link.send_environment(variables)
                link.flush()
                if is_understood and (owner := _owner(settings.get("args"))):
                    args, kwargs = (), settings
                    child = ToolSubprocess(*owner, link, streams, kwargs)
            try:
                real(process, *args, **kwargs)
            except BaseException as error:
                if child:
                    child.close()
                hide_own_frame(error)
                raise
            if child:
                setattr(process, _CHILD, child)
                child.started(process)

        return start

    def reaping(real: _Function) -> _Function:
        def reaped(process: Any, *args: Any, **kwargs: Any) -> None:
            real(process, *args, **kwargs)
            _exited(process, process.returncode)

        return reaped

    def keep_chunks(process: Any, chunks: dict[Any, list[bytes]]) -> None:
        child = getattr(process, _CHILD, None)
        process._toolwatch_chunks = TappedChunks(child.taps_by_pipe) if child and not chunks else chunks

    def kept_chunks(process: Any) -> Any:
        return vars(process).get("_fileobj2output") or process._toolwatch_chunks

    patches.wrap(popen, "__init__", starting)
    patches.wrap(popen, "_handle_exitstatus", reaping)
    patches.set(popen, "_fileobj2output", property(kept_chunks, keep_chunks))


def _owner(arguments: object) -> tuple[ToolCall | InferredCall, str | None] | None:
    """The call of a subprocess that starts now, and if it is an inferred one, how it was chosen."""
    call = current_call()
    if not (call or open_turns()) or f"{_starter()}.".startswith(_NOT_THE_TOOLS):
        return None
    if call:
        return call, None
    try:
        command = command_line(arguments)
    except TypeError:  # `Popen` says what is wrong with a bad argument.
        return None
    return call_for_subprocess(command)


def _starter() -> str:
    """The module that has called `subprocess`."""
    frame: Any = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__") in ("subprocess", __name__):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))


def _attach_to_asyncio(patches: Patches) -> None:
    """asyncio starts its subprocess with `Popen`, but reads the pipes and waits for the exit itself."""

    def receiving(real: _Function) -> _Function:
        def received(transport: Any, fd: int, data: bytes) -> None:
            if (child := getattr(transport._proc, _CHILD, None)) and (tap := child.taps_by_fd.get(fd)):
                tap.add(data)
            real(transport, fd, data)

        return received

    def exiting(real: _Function) -> _Function:
        def exited(transport: Any, returncode: int) -> None:
            _exited(transport._proc, returncode)
            real(transport, returncode)

        return exited

    transport_class = sys.modules["asyncio.base_subprocess"].BaseSubprocessTransport
    patches.wrap(transport_class, "_pipe_data_received", receiving)
    patches.wrap(transport_class, "_process_exited", exiting)


def _exited(process: Any, exit_code: int | None) -> None:
    if child := getattr(process, _CHILD, None):
        child.exited(exit_code)
    elif link := viewer.link:
        link.catch_up(wait=False)


def _running_a_shell(real: _Function) -> _Function:
    """`os.system` takes no descriptors, so its output stays the console's. Its Python processes still nest."""

    def system(command: Any) -> Any:
        link = viewer.link
        if link is None:
            return real(command)
        link.flush()
        if isinstance(link, SocketLink) and (parent := link.parent_for_a_child()):
            os.putenv(environment.PARENT, parent)
        try:
            return real(command)
        finally:
            if environment.PARENT in os.environ:
                os.putenv(environment.PARENT, os.environ[environment.PARENT])
            else:
                os.unsetenv(environment.PARENT)
            link.catch_up(wait=False)

    return system
