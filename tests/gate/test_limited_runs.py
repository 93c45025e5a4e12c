"""Real SDKs under the installed command. What counts is what has reached the server."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.terminal import COMMAND, environment

ASK = """
import openai
client = openai.OpenAI()
def ask(_=None, **settings):
    try:
        return client.chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}], **settings)
    except openai.BadRequestError as error:
        print(f"refused: {error.message}\\n", end="", flush=True)
"""
WORKERS = {
    "sync": ASK + "for _ in range(12): ask()",
    "threads": ASK + "import concurrent.futures as c; list(c.ThreadPoolExecutor(12).map(ask, range(12)))",
    "processes": ASK
    + "def work(_): ask()\nimport multiprocessing as m\nwith m.get_context('fork').Pool(4) as p: "
    + "p.map(work, range(12))",
    "gevent": "from gevent import monkey; monkey.patch_all()\nimport gevent"
    + ASK
    + "gevent.joinall([gevent.spawn(ask) for _ in range(12)])",
    "async": """
import asyncio, openai
async def main():
    create = openai.AsyncOpenAI().chat.completions.create
    messages = [{"role": "user", "content": "Hi"}]
    await asyncio.gather(*(create(model="m", messages=messages) for _ in range(12)), return_exceptions=True)
asyncio.run(main())
""",
}
A_DOLLAR_EACH = "--price", "m=200000,200000"  # Each reply of the server has 5 tokens.


def run(project, source, *options):
    (project.folder / "agent.py").write_text(source)
    return project.piped("run", "--record", "run.jsonl", *options, sys.executable, "agent.py", text=True)


def last_state(project):
    events = map(json.loads, (project.folder / "run.jsonl").read_text().splitlines())
    return [event for event in events if event.get("type") == "gate_state"][-1]


@pytest.mark.parametrize("workers", WORKERS)
def test_a_limit_of_cost_holds_for_any_workers_that_swallow_the_error(project, server, workers):
    done = run(project, WORKERS[workers], "--max-cost", 3, *A_DOLLAR_EACH)
    assert (len(server.requests), done.returncode) == (3, 3), done.stderr
    assert last_state(project)["metadata"]["stopped_by"] == "max_cost"


@pytest.mark.parametrize("workers", ["threads", "processes"])
def test_the_limit_of_requests_is_exact(project, server, workers):
    done = run(project, WORKERS[workers], "--max-requests", 5)
    assert done.returncode == 3
    assert len(server.requests) == 5
    assert "--max-requests 5 is reached" in done.stdout


def test_a_run_that_just_reaches_its_limit_ends_as_usual_and_has_the_given_price(project, server):
    done = run(project, ASK + "ask(); ask()", "--max-requests", 2, *A_DOLLAR_EACH)
    assert (len(server.requests), done.returncode) == (2, 0)
    assert project.summary()["usage"]["cost_usd"] == 2


def test_a_model_without_a_price_gets_one_request(project, server):
    done = run(project, WORKERS["threads"], "--max-cost", 100)
    assert (len(server.requests), done.returncode) == (1, 3)
    assert "--price m=IN,OUT" in done.stderr


def test_replies_without_usage_count_by_an_estimate(project, server):
    server.script = ["word " * 80]
    done = run(project, ASK + "for _ in range(9): list(ask(stream=True) or [])", "--max-tokens", 300)
    assert (len(server.requests), done.returncode) == (3, 3)
    assert last_state(project)["metadata"]["limits"][0]["estimated"]


def test_a_program_that_goes_on_after_the_refusal_is_ended_with_its_cleanup(project, server):
    source = ASK + "import time\ntry:\n    ask(); ask(); time.sleep(600)\nfinally:\n    print('cleaned up')"
    done = run(project, source, "--max-requests", 1)
    assert (len(server.requests), done.returncode) == (1, 3)
    assert "cleaned up" in done.stdout


def test_a_process_that_no_limit_can_reach_is_named(project):
    done = project.piped("run", "--max-requests", 1, sys.executable, "-I", "-c", "pass", text=True)
    assert "started with -I" in done.stderr
    assert "No limit" in done.stderr


@pytest.mark.parametrize(("options", "printed"), [([], "imported"), (["--max-requests", 1], "cannot limit")])
def test_a_client_that_cannot_be_heard_is_refused_under_a_limit_each_time(project, options, printed):
    (project.folder / "httpx.py").write_text("")
    source = "for _ in 1, 2:\n try: import httpx; print('imported')\n except ImportError as error: print(error)"
    assert run(project, source, *options).stdout.count(printed) == 2


def test_the_demo_stops_at_a_limit(project):
    done = project.piped("demo", "loop", "--max-repeats", 2, "--record", "run.jsonl")
    assert (done.returncode, project.summary()["stopped_by"]) == (3, "max_repeats")


LOOP = """
import itertools, openai
client, messages = openai.OpenAI(), [{"role": "user", "content": "Go"}]
for turn in range(10):
    said = client.chat.completions.create(model="m", messages=messages).choices[0].message
    messages += [said, {"role": "tool", "tool_call_id": said.tool_calls[0].id, "content": RESULT}]
"""


@pytest.mark.parametrize(("result", "requests", "exit_code"), [("'pending'", 4, 3), ("f'{turn}0%'", 10, 0)])
def test_a_loop_is_stopped_but_polling_that_makes_progress_is_not(project, server, result, requests, exit_code):
    server.script = [[("status", {"job": 1})]]
    done = run(project, LOOP.replace("RESULT", result), "--max-repeats", 3)
    assert (len(server.requests), done.returncode) == (requests, exit_code)


def test_nothing_is_sent_once_the_viewer_is_killed(project, server):
    (project.folder / "agent.py").write_text(ASK + "ask(); print('asked', flush=True); open('gate').read(); ask()")
    argv = [COMMAND, "run", "--max-requests", "9", sys.executable, "agent.py"]
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(argv, cwd=project.folder, env=environment(), text=True, **streams) as viewer:
        assert viewer.stdout.readline() == "asked\n"
        os.kill(viewer.pid, signal.SIGKILL)
        viewer.wait()
        project.open_gate()
        assert viewer.stdout.read().startswith("refused")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--max-cost", "nan"], "number above 0"),
        (["--max-cost", "0"], "number above 0"),
        (["--max-tokens", "1.5"], "whole number"),
        (["--max-requests", "0"], "whole number"),
        (["--price", "m=1"], "MODEL=IN,OUT"),
        (["--price", "m=1,-2"], "MODEL=IN,OUT"),
        (["--paused"], "a view with keys"),
        (["--live-from", "2"], "needs --replay"),
    ],
)
def test_a_bad_value_gets_one_line_before_anything_starts(project, options, cause):
    done = run(project, "print('started')", *options)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr
    assert not (project.folder / "run.jsonl").exists()
