"""A watched program does what it does unwatched: each case is compared with a bare run."""

import subprocess
import sys

import pytest

from tests.support.terminal import COMMAND, environment

CALL = "with tool_call('work'): print('in a call')\n"
PROGRAMS = {
    "reconfigure": f"sys.stdout.reconfigure(encoding='utf-8')\n{CALL}print('語')",
    "rewrap": f"import io\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer, line_buffering=True)\n{CALL}print('out')",
    "detach": f"import io\nsys.stdout = io.TextIOWrapper(sys.stdout.detach(), line_buffering=True)\n{CALL}print('out')",
    "dup2 of a log": f"""
{CALL}sys.stdout.flush()
log = open('log', 'w'); os.dup2(log.fileno(), 1); os.dup2(log.fileno(), 2)
{CALL}sys.stdout.flush(); print('err', file=sys.stderr); os.system('echo shell')
import subprocess
with tool_call('build'): subprocess.run(['echo', 'child']); print('after')""",
    "fork": f"{CALL}print('once', flush=True)\nif not os.fork(): sys.exit(7)\nprint(os.wait()[1] >> 8)",
    "preexec_fn": """
import subprocess
with tool_call('work'):
    print('once', flush=True)
    subprocess.run(['echo', 'child'], preexec_fn=os.setsid)
    print('after')""",
    "execv": """
with tool_call('work'):
    for n in range(30): print(n, flush=True)
    os.execv('/bin/echo', ['echo', 'replaced'])""",
    "os._exit": f"{CALL}threading.Thread(target=forever).start()\nprint('leaving', flush=True)\nos._exit(4)",
    "joins every thread": f"""
{CALL}for thread in threading.enumerate():
    if thread is not threading.current_thread(): thread.join()
print(threading.active_count())""",
    "gevent": """
from gevent import monkey; monkey.patch_all()
import gevent, subprocess, time
@tracked
def nap(n): time.sleep(0); return subprocess.check_output(['echo', str(n)])
print([job.value for job in gevent.joinall([gevent.spawn(nap, n) for n in range(1)])])""",
    "closerange": f"""
{CALL}os.closerange(3, 256)
files = [open('log', 'a') for _ in range(4)]
{CALL}print('mine', file=files[0], flush=True)""",
    "a daemon thread": f"""
def spin():
    while True: tracked(int)()
{CALL}threading.Thread(target=spin, daemon=True).start()""",
    "closed stdout": "with tool_call('work'):\n    print('first'); sys.stdout.close(); print('too late')",
    "a text that cannot be encoded": "with tool_call('work'): print('\\ud800')",
    "a crash after a burst of output": """
with tool_call('work'):
    for n in range(40): print('line', n, flush=True)
    os.kill(os.getpid(), 9)""",
    "turns with a subprocess": """
import subprocess
with tool_call('work'):
    child = subprocess.Popen('while read n; do echo child $n; echo >&2; done', shell=True, stdin=-1, stderr=-1)
    for n in range(5):
        child.stdin.write(b'%d\\n' % n); child.stdin.flush(); child.stderr.readline()
        print('parent', n, flush=True)
    child.communicate()""",
    "a file that is dropped": """
import contextlib
with contextlib.redirect_stdout(open('log', 'w')): tracked(print)('logged')
print(open('log').read().strip())""",
    "pickled os functions": f"{CALL}import pickle\nprint(pickle.loads(pickle.dumps(os.system)) is os.system)",
    "a blocked signal": f"""
import signal
{CALL}signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM]); os.kill(os.getpid(), signal.SIGTERM)
print(signal.sigwait([signal.SIGTERM]))""",
    "a standard descriptor that is reopened": """
os.close(1)
tracked(int)()
print(os.open('log', os.O_WRONLY | os.O_CREAT), flush=True)""",
    "exit message": f"{CALL}sys.exit('no key')",
    "context variables": """
import contextvars
from concurrent.futures import ThreadPoolExecutor
user = contextvars.ContextVar('user', default='nobody'); user.set('somebody')
with tool_call('work'), ThreadPoolExecutor() as pool: print(pool.submit(user.get).result())""",
}


def outcome(project, argv, stdout):
    """The exit code, what reached standard output, and the log that the program wrote."""
    log, out = project.folder / "log", project.folder / "out"
    log.unlink(missing_ok=True)
    if stdout == "terminal":
        terminal = project.on_terminal(*argv[1:], command=argv[0])
        code, written = terminal.exit_code(), terminal.raw.decode()
    else:
        with out.open("wb") as file:
            target = file if stdout == "file" else subprocess.PIPE
            done = project.run(argv, stdout=target)
        code, written = done.returncode, (out.read_bytes() if stdout == "file" else done.stdout).decode()
    code = 128 - code if code < 0 else code  # As a shell reports a death by signal.
    return code, written, log.read_text() if log.exists() else None


@pytest.mark.parametrize("stdout", ["terminal", "pipe", "file"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_output_files_and_exit_code(project, name, stdout):
    script = project.script(PROGRAMS[name])
    bare = outcome(project, [sys.executable, script], stdout)
    watched = outcome(project, [COMMAND, "run", "--ui", "plain", script], stdout)
    if stdout != "terminal":
        assert watched == bare
        return
    assert (watched[0], watched[2]) == (bare[0], bare[2])
    shown = [line.removeprefix("   work │ ") for line in watched[1].splitlines()]
    printed = bare[1].splitlines()
    in_order = sorted if name == "turns with a subprocess" else list  # They reach the viewer by two ways.
    assert in_order([line for line in shown if line in printed][: len(printed)]) == in_order(printed)
    assert sum(line in printed for line in shown) <= len(printed) + 2  # The summary repeats a failure's last lines.


@pytest.mark.parametrize("redirection", ["> /dev/full", "2>&-", ">&-", "<&-", "3> log"])
def test_odd_descriptors(project, redirection):
    script = project.script(f"{CALL}print('out')\nif os.path.exists('log'): os.write(3, b'third')")
    bare, watched = (
        outcome(project, ["sh", "-c", f"{command} {script} {redirection}"], "pipe")
        for command in (sys.executable, f"{COMMAND} run")
    )
    assert watched == bare


def test_many_subprocesses_under_a_low_limit_on_open_files(project):
    script = project.script("""
        import subprocess
        with tool_call("fan_out"):
            reader, writer = os.pipe()
            children = [subprocess.Popen("cat; echo done", shell=True, stdin=reader) for _ in range(40)]
            os.close(writer)
            assert not any(child.wait() for child in children)
    """)
    assert project.run(["sh", "-c", f"ulimit -Sn 64; {COMMAND} run {script}"], check=True).stdout == b"done\n" * 40


def test_modules_of_the_programs_own_with_standard_names(project):
    for name in ("queue", "json", "socket", "typing", "threading", "select"):
        (project.folder / f"{name}.py").write_text("MINE = True")
    (project.folder / "agent.py").write_text("print('first')\nimport queue, json, socket\nprint(json.MINE, queue.MINE)")
    watched = project.piped("run", "--record", "run.jsonl", "agent.py")
    assert (watched.returncode, watched.stdout) == (0, b"first\nTrue True\n")


def test_a_script_finds_all_that_python_gives_it(project):
    (project.folder / "pkg").mkdir()
    project.script("VALUE = 7", "pkg/tui.py")
    script = project.script(
        """
        import atexit, subprocess, tui
        print(sys.argv, __name__, __file__, sys.path, tui.VALUE, "sitecustomize" in sys.modules)
        with tool_call("work"):
            sys.stdout.buffer.write(b"\\xff raw \\x1b[2J\\n")
            subprocess.run(["echo", "from a child"])
            print(input("name? "), sys.stdin.read(), sys.stdout.isatty(), sys.stdout.encoding, flush=True)
        os.write(1, b"below python\\n")
        atexit.register(print, "at exit")
        threading.Thread(target=lambda: print(threading.main_thread().join())).start()
        sys.exit(3)
        """,
        "pkg/agent.py",
    )
    bare = project.run([sys.executable, script, "--ui", "x"], input=b"Ada\nrest")
    watched = project.piped("run", script, "--ui", "x", input=b"Ada\nrest")
    assert b"at exit" in bare.stdout
    assert (watched.returncode, watched.stdout) == (3, bare.stdout)


def test_the_users_own_sitecustomize_still_loads(project):
    (project.folder / "site").mkdir()
    (project.folder / "site/sitecustomize.py").write_text("MINE = 'loaded'")
    script = project.script(f"{CALL}print(sys.modules['sitecustomize'].MINE)")
    watched = project.piped("run", script, env={"PYTHONPATH": str(project.folder / "site")})
    assert watched.stdout == b"in a call\nloaded\n"
    assert b"1 done" in watched.stderr


def test_pytests_capfd(project):
    source = """
        def test_capfd(capfd):
            import subprocess
            with tool_call("work"):
                print("python"); os.system("echo shell"); subprocess.run(["echo", "child"])
            assert capfd.readouterr().out == "python\\nshell\\nchild\\n"
    """
    terminal = project.on_terminal("run", "--ui", "plain", "-m", "pytest", project.script(source, "test_it.py"))
    assert terminal.exit_code() == 0


def test_signal_handlers_break_into_a_blocking_call_and_a_flood(project):
    script = project.script("""
        import signal
        def late(*_): raise TimeoutError
        signal.signal(signal.SIGALRM, late)
        for n in range(40):
            with tool_call("flood"):
                try:
                    signal.setitimer(signal.ITIMER_REAL, 0.005)
                    while n: emit_tool_progress(f"{n:0500}")
                    forever()
                except TimeoutError:
                    pass
    """)
    assert b"40 done" in project.piped("run", script, check=True).stderr


def test_a_closed_pipe_ends_the_program_as_it_does_unwatched(project):
    script = project.script("with tool_call('talk'):\n    while True: print('x' * 100)")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    with subprocess.Popen([COMMAND, "run", script], cwd=project.folder, env=environment(), **pipes) as process:
        process.stdout.close()
        assert b"BrokenPipeError" in process.stderr.read()
    assert process.returncode in (1, 120)
