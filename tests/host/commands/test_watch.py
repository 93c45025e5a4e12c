import subprocess
import sys

import pytest

from toolwatch import tracked, watch


@tracked
def scan():
    return 42


def test_it_returns_the_result_sync_or_async(capfd):
    async def main():
        return scan()

    assert watch(scan) == watch(main) == 42
    assert capfd.readouterr().err.count("✓ scan — 42") == 2


@pytest.mark.parametrize("error", [KeyError("lost"), SystemExit(3)])
def test_it_raises_the_functions_own_exception(error):
    def fail():
        raise error

    with pytest.raises(type(error)) as raised:
        watch(fail)
    assert raised.value is error


@pytest.mark.parametrize("option", [{"ui": "web"}, {"max_lines": -1}, {"progress_style": "bars"}, {"record": __file__}])
def test_a_bad_option_is_refused_before_anything_runs(option):
    ran = []
    with pytest.raises(ValueError, match="; "):
        watch(lambda: ran.append(True), **option)
    assert not ran


def python(source):
    return subprocess.run([sys.executable, "-c", source], capture_output=True, text=True, check=True)


def test_importing_the_package_loads_only_the_standard_library():
    loaded = python(
        "import sys; before = set(sys.modules); import toolwatch\n"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert loaded.stdout == "toolwatch\n"


def test_plain_mode_needs_no_posix_call_and_no_textual():
    watched = python(
        "import asyncio, os, signal, sys\n"
        "sys.modules.update(dict.fromkeys(['termios', 'tty', 'fcntl', 'pty', 'textual']))\n"
        "del os.fork, os.register_at_fork, os.killpg, os.set_blocking, os.ttyname\n"
        "del signal.SIGHUP, signal.SIGKILL, signal.SIGALRM, signal.SIGUSR1, signal.SIGWINCH\n"
        "import toolwatch, toolwatch.posix\n"
        "toolwatch.posix.AVAILABLE = False\n"
        "toolwatch.watch(toolwatch.tracked(lambda: print('hello')))"
    )
    assert watched.stdout == "hello\n"
    assert "1 done" in watched.stderr


def test_a_command_does_not_wait_for_the_modules_that_are_slow_to_import():
    loaded = python("import sys, toolwatch.cli, toolwatch.host.commands.run_commands; print(*sys.modules)")
    assert not {"dataclasses", "logging", "rich", "textual", "msgspec"} & set(loaded.stdout.split())
