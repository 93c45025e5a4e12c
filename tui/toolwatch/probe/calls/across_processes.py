"""Nesting the calls of a worker process under the tool that started it, or whose work it runs.

The call travels as an attribute of the worker's `Process` object. That works for every start method, and does no harm
in a worker that has no probe.
"""

from __future__ import annotations

import sys
from _operator import getitem

from toolwatch.probe.hooking.own_frames import hide_own_frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from toolwatch.probe.link.socket_link import SocketLink

POOL_METHODS = ("apply_async", "_map_async", "imap", "imap_unordered")
_PARENT = "_toolwatch_parent"


def follow(module: str, link: SocketLink) -> None:
    """`module` is one of `PROCESS_STARTERS`, and the program has just imported it."""
    if module == "multiprocessing.process":
        _follow_processes(link)
    elif module == "multiprocessing.pool":
        _follow_work(link, module, "Pool", POOL_METHODS)
    else:
        _follow_work(link, module, "ProcessPoolExecutor", ("submit",))


def _follow_processes(link: SocketLink) -> None:
    process_class = sys.modules["multiprocessing.process"].BaseProcess
    real_start, real_bootstrap = process_class.start, process_class._bootstrap

    def start(process: Any) -> Any:
        vars(process)[_PARENT] = link.parent_for_a_child()
        return real_start(process)

    def bootstrap(process: Any, *args: Any, **kwargs: Any) -> Any:
        if parent := vars(process).get(_PARENT):
            link.nest_under(parent)
        return real_bootstrap(process, *args, **kwargs)

    process_class.start, process_class._bootstrap = start, bootstrap
    setattr(process_class, _PARENT, property(lambda _: link.parent, lambda _, parent: link.nest_under(parent)))


def _follow_work(link: SocketLink, module: str, class_name: str, methods: tuple[str, ...]) -> None:
    current_process = _Pickled(sys.modules["multiprocessing.process"].current_process)

    def with_parent(function: object) -> _Work:
        nest = _Pickled(setattr, current_process, _PARENT, link.parent_for_a_child())
        return _Work(getitem, (nest, function), 1)

    def submitting(real: Callable[..., Any]) -> Callable[..., Any]:
        def submit(pool: object, /, *args: Any, **kwargs: Any) -> Any:
            if not isinstance(pool, getattr(sys.modules.get(module), "ThreadPool", ())):
                if args:
                    args = (with_parent(args[0]), *args[1:])
                elif "func" in kwargs:
                    kwargs["func"] = with_parent(kwargs["func"])
            try:
                return real(pool, *args, **kwargs)
            except BaseException as error:
                hide_own_frame(error)
                raise

        return sys.modules["functools"].wraps(real)(submit)  # type: ignore[no-any-return]

    pool_class = getattr(sys.modules[module], class_name)
    for name in methods:
        setattr(pool_class, name, submitting(getattr(pool_class, name)))


class _Pickled:
    """Is unpickled as `function(*arguments)`."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._function, self._arguments = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._function, self._arguments


class _Work(_Pickled):
    """Sets the worker's parent as it is unpickled, and leaves the worker with the program's own function."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """For a kind of pool that does not pickle its work."""
        return self._function(*self._arguments)(*args, **kwargs)
