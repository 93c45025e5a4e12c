"""Starting the command's process and waiting for its end."""

import errno
import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from typing import IO, NoReturn

from toolwatch import posix
from toolwatch.protocol.environment import FOLDER
from toolwatch.sources.command.command_line import CommandLine
from toolwatch.sources.process_tree import ProcessTree
from toolwatch.sources.stdio.streams import ProgramStreams
from toolwatch.usage_error import UsageError

_NOT_A_PROGRAM = "it has no #! line and is no binary for this system; put its interpreter, such as python, before it"


class Process:
    """In the app, the command is the foreground job of a session of its own, whose terminal is the pty.

    In every other view it is a plain child, in the viewer's own job, and the terminal's signals reach it directly.
    """

    def __init__(self, command: CommandLine, environment: dict[str, str], streams: ProgramStreams) -> None:
        """Make it before any thread is started: it forks."""
        self._command, self._environment, self._fds = command, environment, streams.replacements
        try:
            if streams.pty and streams.own_terminal is not None:
                self._start_in_own_session(streams.own_terminal)
            else:
                # A shell starts a background job with SIGINT ignored, and quitting needs that signal.
                self.has_own_group = signal.getsignal(signal.SIGINT) == signal.SIG_IGN and not os.isatty(0)
                child = self._start(_own_group_with_sigint if self.has_own_group else None)
                self.pid: int = child.pid
                self.wait: Callable[[], int] = child.wait
        except OSError as error:
            cause = _NOT_A_PROGRAM if error.errno == errno.ENOEXEC else (error.strerror or "").lower()
            raise UsageError(f"cannot run {command.argv[0]}: {cause}") from None

    def _start(self, prepare: Callable[[], None] | None) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            self._command.argv,
            executable=self._command.executable,
            env=self._environment,
            stdin=self._fds.get(0),
            stdout=self._fds.get(1),
            stderr=self._fds.get(2),
            close_fds=False,  # The command keeps the descriptors that the user's shell gave it.
            preexec_fn=prepare,
        )

    def _start_in_own_session(self, terminal: int) -> None:
        reader, writer = os.pipe()
        leader = os.fork()
        if leader == 0:
            self._lead_session(terminal, open(writer, "w", buffering=1))  # noqa: SIM115
        os.close(writer)
        reports = open(reader)  # noqa: SIM115
        self.has_own_group, self.pid = True, int(reports.readline())
        if self.pid < 0:
            raise OSError(-self.pid, os.strerror(-self.pid))

        def wait() -> int:
            with reports:
                status = reports.readline()
            return int(status) if status else os.waitstatus_to_exitcode(os.waitpid(leader, 0)[1])

        self.wait = wait

    def _lead_session(self, terminal: int, reports: IO[str]) -> NoReturn:
        """Do what a shell does for a job. If the command led the session, its end would hang up on its children.

        Reports the command's pid, or a negative errno, and later its exit status.
        """
        try:
            posix.lead_session(terminal)

            def prepare() -> None:
                _own_group_with_sigint()
                posix.move_to_foreground(terminal)

            try:
                child = self._start(prepare)  # Kept, since a `Popen` that is dropped collects the exit status.
            except OSError as error:
                print(-(error.errno or 1), file=reports)
                raise
            print(pid := child.pid, file=reports)
            if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
                signal.signal(signal.SIGHUP, signal.SIG_DFL)  # If the viewer is killed, our end hangs up on the job.
            posix.close_all_but(terminal, reports.fileno())
            while os.WIFSTOPPED(status := os.waitpid(pid, os.WUNTRACED)[1]):
                os.killpg(pid, signal.SIGCONT)  # There is no shell here to bring a stopped job back.
            with suppress(OSError):
                posix.move_to_foreground(terminal)
            print(os.waitstatus_to_exitcode(status), file=reports)
            self._wait_for_background()
        finally:
            os._exit(0)

    def _wait_for_background(self) -> None:
        """macOS takes the terminal away from every process when its session's leader ends."""
        os.chdir("/")
        while True:
            rest = ProcessTree([])
            rest.add_those_with(FOLDER, self._environment[FOLDER])
            rest.add_rest_of_session()
            if not rest.outlive():
                return


def _own_group_with_sigint() -> None:
    os.setpgid(0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
