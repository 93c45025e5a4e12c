"""The probe does not depend on what the program has done to the standard library, and imports at no bad moment."""

import sys

import pytest

from tests.support.terminal import COMMAND

CALL = "from toolwatch import tool_call\nwith tool_call('work', {'n': [1]}): print('in a call')\n"
NO_DESCRIPTORS = """
import os, resource
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
held = []
try:
    while True: held.append(os.open(os.devnull, os.O_RDONLY))
except OSError:
    pass
"""
PROGRAMS = {
    "Ctrl-C": "raise KeyboardInterrupt",
    "a huge limit on tracebacks": "import sys\nsys.tracebacklimit = 1 << 1000\n1 / 0",
    "a first call with no descriptor left": f"from toolwatch import tool_call\n{NO_DESCRIPTORS}{CALL}",
    "a crash with no descriptor left": f"{NO_DESCRIPTORS}print('last')\n1 / 0",
    "a first call in a signal handler": """
import signal, sys
from toolwatch import tracked
signal.signal(signal.SIGUSR1, lambda *_: tracked(print)('handled'))
before = set(sys.modules)
signal.raise_signal(signal.SIGUSR1)
print(set(sys.modules) - before)""",
    "mocks": f"""
from unittest.mock import patch
from toolwatch import tool_call
with patch('os.fstat') as a, patch('os.system') as b, patch('json.dumps') as c, patch('time.perf_counter') as d:
    exec({CALL!r})
print(a.call_count, b.call_count, c.call_count, d.call_count)""",
    "a finalizer at shutdown": """
import builtins, sys
class Last:
    def __del__(self): print('finalized', len(()))
last = Last()
builtins.module = sys.module = here = sys.modules[__name__]
del builtins, sys""",
    "a traceback through our wrappers": """
import subprocess, threading
from concurrent.futures import ThreadPoolExecutor
from toolwatch import tool_call
with tool_call('work'):
    pool = ThreadPoolExecutor(); pool.shutdown()
    try:
        subprocess.run(['no-such-program'])
    except OSError:
        pool.submit(print)""",
    "a thread's traceback": """
import threading
from toolwatch import tool_call
def again(): threading.current_thread().start()
with tool_call('work'):
    thread = threading.Thread(target=again); thread.start(); thread.join()""",
    "the hooks look like Python's own": """
import sys, threading
print(sys.excepthook is sys.__excepthook__, threading.excepthook is threading.__excepthook__)""",
}


def run(project, source, *argv):
    """The exit code, output and standard error. The last goes to a file, which keeps the viewer's own text apart."""
    (project.folder / "agent.py").write_text(source)
    done = project.run([*argv, "sh", "-c", f"exec {sys.executable} agent.py 2> errors"])
    return done.returncode % 128 if done.returncode >= 0 else -done.returncode, done.stdout, read(project, "errors")


def watched(project, source):
    return run(project, source, COMMAND, "run", "--record", "run.jsonl")


def read(project, name):
    return (project.folder / name).read_text()


@pytest.mark.parametrize("name", PROGRAMS)
def test_exit_code_output_and_traceback(project, name):
    assert watched(project, PROGRAMS[name]) == run(project, PROGRAMS[name])


@pytest.mark.parametrize(
    "oddity",
    [
        "class Odd(Exception):\n    def __getattr__(self, name): return {}[name]",
        "class Odd(Exception):\n    def __bool__(self): raise RuntimeError",
        "class Odd(Exception): pass\nsys.tracebacklimit = 1 << 1000",
    ],
    ids=["__getattr__", "__bool__", "tracebacklimit"],
)
def test_an_error_that_is_hard_to_format_stays_the_programs(project, oddity):
    source = f"""import sys, toolwatch\n{oddity}
@toolwatch.tracked
def inner(): raise Odd('torn')
@toolwatch.tracked
def outer(): inner()
try: outer()
except Odd: print('caught')"""
    assert watched(project, source) == (0, b"caught\n", "")
    assert [call["error"] for call in project.calls().values()] == ["Odd: torn"] * 2
    assert project.recorded("in inner")


def test_a_crash_is_recorded_though_no_module_can_be_imported(project):
    watched(project, "import sys\nprint('first')\nsys.meta_path.clear()\ndef divide(): 1 / 0\ndivide()")
    assert project.recorded("ZeroDivisionError: division by zero")
    assert project.recorded("in divide")


def test_calls_are_seen_beside_the_programs_own_json_and_its_like(project):
    for name in ("json", "logging", "token", "select", "inspect"):
        (project.folder / f"{name}.py").write_text(f"print('my {name}')\nMINE = True")
    source = f"import json, token\n{CALL}import json, logging, select\nprint(json.MINE, token.MINE, logging.MINE)"
    assert watched(project, source) == (0, b"my json\nmy token\nin a call\nmy logging\nmy select\nTrue True True\n", "")
    assert project.calls()["work"]["arguments"] == {"n": [1]}


def test_calls_are_seen_after_the_program_has_put_back_sys_modules(project):
    watched(
        project, f"import sys\nfrom unittest.mock import patch\nwith patch.dict(sys.modules): exec({CALL!r})\n{CALL}"
    )
    assert len(project.summary()["calls"]) == 2


def test_pyfakefs(project):
    source = f"""
from pyfakefs.fake_filesystem_unittest import Patcher
from toolwatch import tool_call
for _ in range(2):
    with Patcher() as patcher:
        patcher.fs.create_file('/made/up', contents='faked')
        print(open('/made/up').read(), flush=True)
        exec({CALL!r})"""
    assert watched(project, source) == (0, b"faked\nin a call\n" * 2, "")
    assert len(project.summary()["calls"]) == 2


@pytest.mark.parametrize("first", ["", "from toolwatch import tool_call"])
def test_a_frozen_clock(project, first):
    source = f"{first}\nimport freezegun\nwith freezegun.freeze_time('2080-01-01'): exec({CALL!r})\n{CALL}"
    assert watched(project, source)[0] == 0
    summary = project.summary()
    assert all(0 < call["duration_s"] < summary["wall_s"] < 3600 for call in summary["calls"])


def test_the_first_calls_of_threads_that_start_at_once_have_their_children(project):
    source = """
import threading
from concurrent.futures import ThreadPoolExecutor
together = threading.Barrier(4)
def work():
    together.wait()
    from toolwatch import tool_call, tracked
    with tool_call('outer'), ThreadPoolExecutor() as pool: pool.submit(tracked(int)).result()
with ThreadPoolExecutor(4) as threads:
    for _ in range(4): threads.submit(work)"""
    watched(project, source)
    parents = [call["parent"] for call in project.summary()["calls"] if call["name"] == "int"]
    assert len(set(parents) - {None}) == 4


@pytest.mark.skipif(sys.version_info < (3, 14), reason="It is new in Python 3.14.")
def test_a_pool_of_interpreters(project):
    source = """
from concurrent.futures import InterpreterPoolExecutor
from toolwatch import tool_call
with tool_call('work'), InterpreterPoolExecutor(2) as pool:
    print(list(pool.map(abs, [-1, -2])), flush=True)
    pool.submit(print, 'from another interpreter', flush=True).result()"""
    assert watched(project, source) == (0, b"[1, 2]\nfrom another interpreter\n", "")
