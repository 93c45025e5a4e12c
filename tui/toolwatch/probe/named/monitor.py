"""Following the functions that are named like an offered tool, with `sys.monitoring`.

Python reports the first call of each function. Unless it may be a tool, its events are then disabled and cost nothing.
Exception events can only be enabled for the whole process, so they are on only while a found call is open.
"""

import inspect
import sys
from _thread import RLock
from collections.abc import Callable
from functools import partial
from types import AsyncGeneratorType, CodeType, CoroutineType, FrameType, GeneratorType
from typing import Any

from toolwatch.forks import in_forked_children
from toolwatch.probe.calls.awaits import module_of
from toolwatch.probe.calls.returned_work import end_with_result, is_unstarted_work
from toolwatch.probe.hooking.patches import Patches
from toolwatch.probe.named.found_call import FoundCall, find_call
from toolwatch.probe.named.offers import Offer, names_of, offers_in
from toolwatch.probe.turns.turn import Turn, request_listeners
from toolwatch.protocol.events import logger

_UNRESERVED_TOOL_IDS = (4, 3)  # The others are for debuggers, coverage, profilers and optimizers.
_MAX_OFFERS_OF_A_NAME = 20
_FRAME_ATTRIBUTES = {GeneratorType: "gi_frame", CoroutineType: "cr_frame", AsyncGeneratorType: "ag_frame"}

monitoring: Any = getattr(sys, "monitoring", None)


def attach(patches: Patches) -> None:
    monitor = Monitor()
    request_listeners.append(monitor.read_request)
    patches.callback(monitor.close)
    patches.callback(request_listeners.remove, monitor.read_request)


class Monitor:
    """It takes nothing from `sys.monitoring` until a request offers a tool."""

    def __init__(self) -> None:
        self._tool_id: int | None = None
        self._offers: dict[str, list[Offer]] = {}
        self._open: dict[FrameType, FoundCall] = {}
        self._followed: dict[int, CodeType] = {}
        self._lock = RLock()
        in_forked_children(lambda: setattr(self, "_lock", RLock()))  # Another thread may hold it.
        events = monitoring.events
        self._callbacks: dict[int, Callable[..., object]] = {
            events.PY_START: self._started,
            events.PY_RESUME: self._resumed,
            events.PY_THROW: self._resumed,
            events.PY_YIELD: self._yielded,
            events.PY_RETURN: self._returned,
            events.PY_UNWIND: self._raised,
        }

    def read_request(self, turn: Turn, body: bytes) -> None:
        try:
            self._add_offers(body)
        except Exception:
            logger.debug("Could not read the tools of a request", exc_info=True)

    def close(self) -> None:
        with self._lock:
            if (tool_id := self._tool_id) is None:
                return
            self._tool_id = None
            monitoring.set_events(tool_id, 0)
            for code in self._followed.values():
                monitoring.set_local_events(tool_id, code, 0)
            for event in self._callbacks:
                monitoring.register_callback(tool_id, event, None)
            monitoring.free_tool_id(tool_id)

    def _add_offers(self, body: bytes) -> None:
        is_new = False
        for offer in offers_in(body):
            if offer not in (known := self._offers.get(offer.name, [])):
                is_new = is_new or all(offer.parameters != other.parameters for other in known)
                self._offers[offer.name] = [offer, *known][:_MAX_OFFERS_OF_A_NAME]
        if is_new and self._take_tool_id():
            self._update_events()
            monitoring.restart_events()  # The new tool's function may have had its events disabled.

    def _take_tool_id(self) -> bool:
        with self._lock:
            free = [tool_id for tool_id in _UNRESERVED_TOOL_IDS if monitoring.get_tool(tool_id) is None]
            if self._tool_id is None and free:
                monitoring.use_tool_id(free[0], "toolwatch")
                self._tool_id = free[0]
                for event, callback in self._callbacks.items():
                    monitoring.register_callback(free[0], event, _contained(callback))
            return self._tool_id is not None

    def _update_events(self) -> None:
        events = monitoring.events
        with self._lock:
            if self._tool_id is not None:
                exceptions = events.PY_UNWIND | events.PY_THROW if self._open else 0
                monitoring.set_events(self._tool_id, events.PY_START | exceptions)

    def _follow(self, frame: FrameType, found: FoundCall) -> None:
        self._open[frame] = found
        self._update_events()
        if id(code := frame.f_code) not in self._followed:
            self._followed[id(code)] = code
            events = monitoring.events
            monitoring.set_local_events(self._tool_id, code, events.PY_RETURN | events.PY_YIELD | events.PY_RESUME)
            monitoring.restart_events()
        if code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
            found.turn.on_close.append(partial(self._end_if_left, frame))

    def _stop_following(self, frame: FrameType) -> FoundCall | None:
        if found := self._open.pop(frame, None):
            found.leave()
            self._update_events()
        return found

    def _end_if_left(self, frame: FrameType) -> None:
        """Python has no event for a generator that is dropped halfway, so the next request ends its call."""
        if (found := self._open.get(frame)) and not found.is_entered:
            self._stop_following(frame)
            found.fail(GeneratorExit())

    def _started(self, frame: FrameType, _: None) -> object:
        code = frame.f_code
        if frame in self._open:
            self._resumed(frame, None)
            return None
        offers = [offer for name in names_of(code) for offer in self._offers.get(name, ()) if offer.may_be(code)]
        if not offers or module_of(frame).startswith("toolwatch."):
            return None if id(code) in self._followed else monitoring.DISABLE
        if found := find_call(frame, offers):
            self._follow(frame, found)
            found.enter()
        return None

    def _resumed(self, frame: FrameType, _: object) -> None:
        if found := self._open.get(frame):
            found.enter()

    def _yielded(self, frame: FrameType, item: object) -> None:
        """At an `await` the task stays in its call. At a `yield` the reader of the generator goes on, outside it."""
        is_item = frame.f_code.co_flags & inspect.CO_GENERATOR or type(item).__name__ == "async_generator_wrapped_value"
        if is_item and (found := self._open.get(frame)):
            found.leave()

    def _returned(self, frame: FrameType, result: object) -> None:
        if found := self._stop_following(frame):
            if is_unstarted_work(result) and (work := getattr(result, _FRAME_ATTRIBUTES[type(result)])):
                self._follow(work, found)
            else:
                end_with_result(found.call, result)

    def _raised(self, frame: FrameType, error: BaseException) -> None:
        if found := self._stop_following(frame):
            found.fail(error)


def _contained(callback: Callable[..., object]) -> Callable[..., object]:
    """An exception from a callback would be raised in the program's function."""

    def run(code: CodeType, offset: int, value: object = None) -> object:
        try:
            return callback(sys._getframe(1), value)
        except RecursionError:  # There is no room to log it, and the program is about to raise its own.
            return None
        except Exception:
            logger.debug("Could not follow a tool's function", exc_info=True)
            return None

    return run
