"""A program in a worker thread of the viewer's own process."""

import contextvars
import threading
from collections.abc import Callable
from contextlib import ExitStack

from toolwatch.host.descendants import Descendants
from toolwatch.host.interpreter import ProcessEnd, pass_for_main_thread, throw_into
from toolwatch.host.program import GRACE_S, Program
from toolwatch.host.thread_signals import ThreadSignals
from toolwatch.probe.attaching import listeners_attached
from toolwatch.probe.patches import Patches
from toolwatch.probe.questions import questions
from toolwatch.sources.capture.capture import Plumbing
from toolwatch.store.recording import Recorder


class InThread(Program):
    """`main` returns the exit code. With `owns_process`, its end is the interpreter's and its children are ours."""

    def __init__(
        self, main: Callable[[], int], title: str, recorders: list[Recorder], plumbing: Plumbing, *, owns_process: bool
    ) -> None:
        super().__init__(title, recorders, plumbing)
        self._main, self._owns_process = main, owns_process
        self._context = contextvars.copy_context()
        self._worker = threading.Thread(target=self._context.run, args=(self._work,), name="agent", daemon=True)
        self._signals = ThreadSignals(self._worker, self._throw)
        self._interruptible = False
        self._process_end: ProcessEnd | None = None

    def answer(self, key: str, answer: str | None) -> None:
        questions.answer(key, answer)

    def _prepare(self, stack: ExitStack) -> None:
        stack.enter_context(listeners_attached())
        stack.enter_context(self._signals)
        if self._owns_process:
            self._process_end = ProcessEnd(stack.enter_context(Patches()), self._exit_at_once)

    def _launch(self) -> None:
        self._worker.start()

    def _work(self) -> None:
        loop, exit_code = pass_for_main_thread(), 1
        try:
            self._interruptible = True
            exit_code = self._main()
            if self._process_end:
                self._process_end.wait_for_threads()
                self._interruptible = False
                self._process_end.run_exit_handlers(exit_code)
            self._interruptible = False
        except BaseException:  # Thrown in just as the program ended.
            self._interruptible = False
        finally:
            if not self._owns_process:
                loop.close()
            self._exited(exit_code)

    def _halt(self, signal: int) -> None:
        children = Descendants() if self._owns_process else None
        self._throw(KeyboardInterrupt)
        threading.Thread(target=self._signals.deliver, args=(signal,), daemon=True).start()
        if children:
            children.signal(signal)
        self._returned.wait(GRACE_S)
        questions.dismiss_all()
        if children:
            children.kill()

    def _throw(self, error: type[BaseException]) -> None:
        if self._interruptible:
            throw_into(self._worker, error)

    def _exit_at_once(self, exit_code: int) -> None:
        """The viewer does not wait for `q`, or the program's other threads would run on."""
        self._interruptible, self.exits_at_once = False, True
        self._exited(exit_code)
        self.dismiss()
