"""Waiting for the verdict on one request, in a way that stops nothing else in the program."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from toolwatch.probe.link.gate import gate
from toolwatch.probe.link.own_threads import held_lock
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.controls import Verdict
from toolwatch.protocol.http_steps import GivenReply, refusal

_LOOK_S = 0.1
"""How often a waiting request checks that the viewer is still there."""
_VIEWER_LOST = "toolwatch did not send this request, because the viewer that must allow it cannot be reached."


class VerdictWait:
    """Make it before the request is reported, since the verdict can come at once, and from any thread.

    Each way to wait returns the reply that the program is to be given, or `None` if the request is to be sent.
    """

    def __init__(self, exchange: str) -> None:
        self._exchange = exchange
        self._verdict: Verdict | None = None
        self._is_answered = False
        self._wake: Callable[[], object] = lambda: None
        gate.waiting[exchange] = self._take

    def wait(self) -> GivenReply | None:
        monkey = sys.modules.get("gevent.monkey")
        if monkey and monkey.is_module_patched("socket"):
            event, loop = sys.modules["gevent.event"].Event(), sys.modules["gevent"].get_hub().loop
            self._wake, pause = partial(loop.run_callback_threadsafe, event.set), event.wait
        else:
            lock = held_lock()
            self._wake, pause = lock.release, lock.acquire
        while self._is_pending():
            pause(timeout=_LOOK_S)
        return self._reply()

    async def wait_async(self) -> GivenReply | None:
        if _runs_under_trio():
            trio = sys.modules["trio"]
            event = trio.Event()
            self._wake = partial(trio.lowlevel.current_trio_token().run_sync_soon, event.set)
            while self._is_pending():
                with trio.move_on_after(_LOOK_S):
                    await event.wait()
        else:
            asyncio = sys.modules["asyncio"]
            loop = asyncio.get_running_loop()
            woken = loop.create_future()
            self._wake = partial(loop.call_soon_threadsafe, woken.set_result, None)
            while self._is_pending():
                await asyncio.wait([woken], timeout=_LOOK_S)
        return self._reply()

    def withdraw(self) -> None:
        gate.waiting.pop(self._exchange, None)

    def _take(self, verdict: Verdict | None) -> None:
        self._verdict, self._is_answered = verdict, True
        with suppress(RuntimeError):  # The loop has been closed.
            self._wake()

    def _is_pending(self) -> bool:
        return not self._is_answered and viewer.watching

    def _reply(self) -> GivenReply | None:
        if self._verdict:
            return self._verdict.reply
        return refusal(_VIEWER_LOST) if gate.fails_closed else None


def _runs_under_trio() -> bool:
    """Trio sets this while one of its tasks runs, also as a guest of another loop."""
    return "trio" in sys.modules and sys.modules["sniffio"].thread_local.name == "trio"
