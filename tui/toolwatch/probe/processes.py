"""Nesting the calls of a `multiprocessing` worker under the tool that started it, whatever the start method."""

from __future__ import annotations

import sys

from toolwatch.probe.imports import after_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from toolwatch.probe.link import SocketLink


def follow_multiprocessing(link: SocketLink) -> None:
    after_import({"multiprocessing.process": lambda: _follow_processes(link)}).__enter__()


def _follow_processes(link: SocketLink) -> None:
    """A fork server's children have its environment, not the tool's, so the call travels in the `Process` object."""
    process_class = sys.modules["multiprocessing.process"].BaseProcess
    real_start, real_bootstrap = process_class.start, process_class._bootstrap

    def start(process: Any) -> Any:
        process._toolwatch_parent = link.parent_for_a_child()
        return real_start(process)

    def bootstrap(process: Any, *args: Any, **kwargs: Any) -> Any:
        link.nest_under(getattr(process, "_toolwatch_parent", None))
        return real_bootstrap(process, *args, **kwargs)

    process_class.start, process_class._bootstrap = start, bootstrap
