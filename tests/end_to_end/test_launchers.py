"""Commands that start Python in their own way give the output and exit code of a bare run, and are watched."""

import os
import re
import sys

import pytest

UV = "uv run --no-project --offline"
AGENT = """
    import subprocess
    with tool_call("work"):
        print(sys.path, flush=True)
        subprocess.run([sys.executable, "-c", "import sys; print(sys.path)"])
    import mine
    sys.exit(mine.CODE)
"""


@pytest.fixture
def variables(tmp_path):
    """uv comes from this environment, and runs this environment's Python."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    return {"PATH": path, "UV_PYTHON": sys.executable, "UV_CACHE_DIR": str(tmp_path / "cache")}


@pytest.mark.parametrize(
    ("argv", "more", "code"),
    [
        (["uv", "run", "--env-file", ".env", "python", "agent.py"], {}, 7),
        (f"{UV} --color never --env-file=other.env --env-file .env agent.py".split(), {}, 7),
        (f"{UV} python agent.py".split(), {"UV_ENV_FILE": ".env"}, 7),
        (["sh", "-c", f"cd src; {UV} --directory .. --env-file .env sh -c 'python agent.py; exit $?'"], {}, 7),
        (f"{UV} python agent.py --env-file .env".split(), {}, 1),
        (f"{UV} --env-file .env python agent.py".split(), {"PYTHONPATH": "other"}, 1),
    ],
)
def test_uv_with_a_file_that_sets_the_path(project, variables, argv, more, code):
    (project.folder / "src").mkdir()
    (project.folder / "src/mine.py").write_text("CODE = 7")
    (project.folder / ".env").write_text('FIRST=src\nexport PYTHONPATH="${FIRST}:my lib" # two folders\n')
    (project.folder / "other.env").write_text("PYTHONPATH=other\n")
    project.script(AGENT)
    bare = project.run(argv, env=variables | more)
    watched = project.piped("run", "--record", "run.jsonl", *argv, env=variables | more)
    assert (watched.returncode, watched.stdout) == (bare.returncode, bare.stdout)
    assert bare.returncode == code
    assert list(project.calls()) == ["work"]


def test_pytest_with_two_workers(project, variables):
    source = """
        import pytest
        @tracked
        def divide(n):
            print("dividing")
            return 1 / n
        @pytest.mark.parametrize("n", [0, 1, 2, 3])
        def test_divide(n): assert divide(n)
    """
    project.script(source, "test_it.py")
    argv = ["pytest", "-n2", "-p", "xdist"]
    variables["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"

    def outcome(done):
        """Without the time taken, the worker's number and the order of the results, which vary from run to run."""
        text = re.sub(r"=+ (.*) in [\d.]+s.*|\[gw\d\]", r"\1", done.stdout.decode())
        return done.returncode, re.sub(r"(?m)^[.F]{4}", lambda marks: "".join(sorted(marks[0])), text)

    bare = outcome(project.run(argv, env=variables))
    assert outcome(project.piped("run", "--record", "run.jsonl", *argv, env=variables)) == bare
    assert "1 failed, 3 passed" in bare[1]
    assert len(project.summary()["calls"]) == 4


def test_a_replaced_path_is_named_though_another_python_has_attached(project, variables):
    watched = project.piped("run", "sh", "-c", "python -c 1; PYTHONPATH=src python -c 1", env=variables)
    assert b"PYTHONPATH was replaced" in watched.stderr


def test_a_replaced_path_is_found_among_the_running_processes(project, variables):
    (project.folder / "both.sh").write_text("python -c 1\nPYTHONPATH=src python -c 'open(\"gate\").read()'")
    terminal = project.on_terminal("run", "--ui", "plain", "sh", "both.sh", env=variables)
    terminal.shows("PYTHONPATH was replaced")
    project.open_gate()
    assert terminal.exit_code() == 0


def test_a_path_that_is_added_to_gets_no_notice(project, variables):
    watched = project.piped("run", "sh", "-c", "PYTHONPATH=src:$PYTHONPATH python -c 1", env=variables)
    assert b"Cannot see" not in watched.stderr
