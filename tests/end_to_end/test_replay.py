"""`toolwatch run --replay`, with real SDKs and frameworks. What reaches the provider is counted at the server."""

import json
import shlex
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support import api_replies
from tests.support.reply_server import Reply, ReplyServer, events, whole

REAL_REPLIES = sorted((Path(__file__).parents[3] / "shared" / "model_replies").glob("*.json"))
STEPS = [[("convert", {"n": 1})], [("convert", {"n": 2})], "Done."]
LOOP = """
import httpx
def converse(result=os.environ.get("RESULT", "fine")):
    messages = [{"role": "user", "content": "Convert it."}]
    while True:
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        reply = httpx.post(url, json={"model": "m", "messages": messages}).raise_for_status().json()
        messages.append(said := reply["choices"][0]["message"])
        if not said.get("tool_calls"):
            return messages
        messages.append({"role": "tool", "tool_call_id": said["tool_calls"][0]["id"], "content": result})
"""


def record(project, *command, **settings):
    done = project.piped("run", "--record", "run.jsonl", *command, **settings)
    assert done.returncode == 0, done.stderr.decode()
    return done


def replay(project, *words, **settings):
    return project.piped("run", "--replay", "run.jsonl", "--record", "again.jsonl", "--force", *words, **settings)


def replayed(project):
    return [request["replayed"] for request in project.summary("again.jsonl")["requests"]]


def offered(done):
    """The words after `toolwatch` in the command that the summary offers."""
    offer = next(line for line in done.stderr.decode().splitlines() if "--replay" in line)
    return shlex.split(offer.partition(": toolwatch ")[2])


def assert_replays(project, server, *command):
    first, sent = record(project, *command), len(server.requests)
    again = replay(project, *command)
    assert again.returncode == 0, again.stderr.decode()
    assert again.stdout == first.stdout != b""
    assert (len(server.requests), replayed(project)) == (sent, [True] * sent)
    return first.stdout.decode()


@pytest.fixture
def loop(project, server):
    server.script = STEPS
    script = project.script(LOOP + "print(converse())")
    record(project, script)
    server.requests.clear()
    return script


@pytest.mark.skipif(not REAL_REPLIES, reason="the providers' replies are not beside the repository")
def test_each_real_reply_replays_through_its_sdk_to_the_same_objects(project):
    exchanges = [exchange for path in REAL_REPLIES for exchange in json.loads(path.read_text())]
    replies = [Reply([it["body"].encode()], it["content_type"], it["status"]) for it in exchanges]
    asked = [(urlsplit(it["url"]).path, it["request"]) for it in exchanges]
    (project.folder / "asked.json").write_text(json.dumps(asked))
    script = project.script("""
        import json, anthropic, openai
        from google import genai
        url = sys.argv[1]
        gpt = openai.OpenAI(base_url=url + "/v1", api_key="x", max_retries=0)
        claude = anthropic.Anthropic(base_url=url, api_key="x", max_retries=0)
        gemini = genai.Client(api_key="x", http_options={"base_url": url})
        NAMED = {"model", "messages", "input", "max_tokens", "stream"}
        def ask(path, body):
            if "contents" in body:
                return gemini.models.generate_content_stream(model="g", contents=json.dumps(body["contents"]))
            given = {key: body.pop(key) for key in sorted(body.keys() & NAMED)}
            api = {"messages": claude.beta.messages, "responses": gpt.responses, "completions": gpt.chat.completions}
            reply = api[path.rpartition("/")[2]].create(**given, extra_body=body)
            return reply if given["stream"] else [reply]
        for path, body in json.load(open("asked.json")):
            try:
                for item in ask(path, body):
                    print(item.model_dump_json(exclude={"sdk_http_response"}, warnings=False))
            except (openai.APIError, anthropic.APIError) as error:
                print(repr(error), error.body)
    """)
    with ReplyServer(*replies) as server:
        assert_replays(project, server, script, server.url)
    assert len(server.requests) == len(exchanges)


def test_langchain_and_the_agents_sdk_replay_without_a_key(project, server):
    server.script = STEPS
    script = project.script('''
        import agents, openai
        from langchain.agents import create_agent
        from langchain_core.language_models import BaseChatModel
        from langchain_core.messages import convert_to_messages, convert_to_openai_messages
        from langchain_core.outputs import ChatGeneration, ChatResult
        def convert(n: int) -> str:
            """Converts."""
            return str(n * 2)
        class Model(BaseChatModel):
            _llm_type = property(lambda self: "chat")
            def bind_tools(self, tools, **settings):
                return self
            def _generate(self, messages, **settings):
                sent = convert_to_openai_messages(messages)
                reply = openai.OpenAI().chat.completions.create(model="m", messages=sent)
                [said] = convert_to_messages([reply.choices[0].message.model_dump(exclude_unset=True)])
                return ChatResult(generations=[ChatGeneration(message=said)])
        print(create_agent(Model(), [convert]).invoke({"messages": "Go."})["messages"][-1].content)
        agents.set_default_openai_api("chat_completions")
        agent = agents.Agent("a", model="m", tools=[agents.function_tool(convert)])
        print(agents.Runner.run_sync(agent, "Go.").final_output)
    ''')
    first = record(project, script)
    again = project.run(["env", "-u", "OPENAI_API_KEY", *first.args[:2], "--replay", "last", script])
    assert (again.returncode, again.stdout, len(server.requests)) == (0, b"Done.\nDone.\n", 6), again.stderr.decode()


def test_pydantic_ai_replays_with_the_call_ids_that_it_makes_up_for_gemini(project):
    def gemini(part):
        return whole({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})

    script = project.script("""
        from pydantic_ai import Agent
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider
        def convert(n: int) -> int:
            return n * 2
        model = GoogleModel("gemini-2.5-flash", provider=GoogleProvider(api_key="x", base_url=sys.argv[1]))
        print(Agent(model, tools=[convert]).run_sync("Go.").output)
    """)
    call = gemini({"functionCall": {"name": "convert", "args": {"n": 1}}})
    with ReplyServer(call, call, gemini({"text": "Done."})) as server:
        assert assert_replays(project, server, script, server.url) == "Done.\n"
    assert b"pyd_ai_" in server.requests[-1][2]


def test_equal_agents_in_threads_and_in_other_processes_each_get_one_conversation(project, server):
    server.script = STEPS
    script = project.script(
        LOOP
        + """
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
if __name__ == "__main__":
    with ThreadPoolExecutor(3) as threads, ProcessPoolExecutor(2, get_context("spawn")) as processes:
        agents = [pool.submit(converse) for pool in (threads, threads, threads, processes, processes)]
        print(sorted(str(agent.result()) for agent in agents))
"""
    )
    assert_replays(project, server, script)


def test_a_miss_stops_the_run_and_sends_nothing(project, server, loop):
    done = replay(project, loop, env={"RESULT": "1200.0"})
    assert (done.returncode, server.requests) == (3, [])
    assert all(text in done.stderr.decode() for text in ("the result of convert", "- fine", "+ 1200.0"))


@pytest.mark.parametrize(
    ("options", "result", "rows"),
    [
        (["--on-miss", "live"], "new", [True, False, False]),
        (["--on-miss", "reuse"], "new", [True, True, True]),
        (["--live-from", "3"], "fine", [True, True, False]),
    ],
)
def test_only_what_was_chosen_reaches_the_provider_and_that_run_replays_too(
    project, server, loop, options, result, rows
):
    done = replay(project, *options, loop, env={"RESULT": result})
    assert (done.returncode, replayed(project)) == (0, rows)
    third = project.piped("run", "--replay", "again.jsonl", loop, env={"RESULT": result})
    assert (third.returncode, third.stdout, len(server.requests)) == (0, done.stdout, rows.count(False))


def test_last_passes_over_replays_and_a_failed_run_offers_its_own(project, server):
    server.script = STEPS
    script = project.script(LOOP + "converse()\nsys.exit(int(os.environ['CODE']))")
    failed = project.piped("run", script, "two words", env={"CODE": "1"})
    words = offered(failed)
    assert words[-2:] == [script, "two words"]
    assert project.piped(*words, env={"CODE": "0", "RESULT": "new"}).returncode == 3
    fixed = project.piped("run", "--replay", "last", script, env={"CODE": "0"})
    assert (fixed.returncode, len(server.requests)) == (0, 3)
    assert b"--replay" not in fixed.stderr


def test_after_a_providers_error_the_offered_replay_sends_only_that_request_and_keeps_the_limit(project, server):
    server.script = [*STEPS[:2], 503]
    script = project.script(LOOP + "converse()")
    options = ["--max-cost", "2.5", "--price", "m=1.25,10"]
    words = offered(project.piped("run", *options, script))
    assert words[3:] == [*options, "--live-from", "3", script]
    server.script = STEPS
    assert (project.piped(*words).returncode, len(server.requests)) == (0, 4)


def test_no_replay_is_offered_if_the_first_request_failed(project, server):
    server.script = [401]
    assert b"--replay" not in project.piped("run", project.script(LOOP + "converse()")).stderr


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("old.jsonl", "older toolwatch"),
        ("agent.py", "not a toolwatch recording"),
        ("none", "no such"),
        ("last", "no run"),
    ],
)
def test_what_cannot_be_replayed_is_refused_in_one_line(project, name, why):
    shutil.copy(Path(__file__).with_name("version_1.jsonl"), project.folder / "old.jsonl")
    done = project.piped("run", "--replay", name, project.script("print('ran')"))
    [line] = done.stderr.decode().splitlines()
    assert (done.returncode, done.stdout, why in line) == (2, b"", True)


def test_a_reply_in_the_background_is_fetched_once(project):
    def response(status):
        return whole({"id": "resp_1", "object": "response", "status": status, "output": []})

    script = project.script("""
        import httpx
        reply = httpx.post(sys.argv[1], json={"model": "m", "input": "Go.", "background": True}).json()
        while reply["status"] != "completed":
            print(reply["status"])
            reply = httpx.get(sys.argv[1] + "/resp_1").json()
    """)
    with ReplyServer(*map(response, ("queued", "in_progress", "in_progress", "completed"))) as server:
        record(project, script, f"{server.url}/v1/responses")
    again = replay(project, script, f"{server.url}/v1/responses")
    assert (again.returncode, again.stdout) == (0, b"queued\n")


def test_what_follows_a_streams_last_event_is_replayed_too(project):
    script = project.script("""
        import httpx
        print(httpx.post(sys.argv[1], json={"model": "m", "messages": []}).content)
    """)
    with ReplyServer(events(api_replies.chat_chunk("stop"), api_replies.DONE, {"cost": "0.1"})) as server:
        assert "cost" in assert_replays(project, server, script, f"{server.url}/v1/chat/completions")


def test_a_stream_of_small_chunks_adds_less_than_the_recording_held(project):
    chunks = [api_replies.chat_chunk(content=f"{n % 97} ") | {"obfuscation": f"{n**9:x}"[-9:]} for n in range(500)]
    script = project.script("import httpx; httpx.post(sys.argv[1], json={'model': 'm', 'messages': []})")
    with ReplyServer(events(*chunks, api_replies.chat_chunk("stop"), api_replies.DONE)) as server:
        record(project, script, f"{server.url}/v1/chat/completions")
    lines = (project.folder / "run.jsonl").read_text().splitlines()
    [stored] = [line for line in lines if '"model_reply"' in line]
    assert len(stored) < sum(map(len, lines)) / 2


def test_an_sdk_retries_a_recorded_rate_limit_without_its_wait(project):
    script = project.script("""
        import time, anthropic
        time.sleep = lambda seconds: print("waits", seconds)
        client = anthropic.Anthropic(base_url=sys.argv[1], api_key="x")
        with client.messages.stream(model="m", max_tokens=9, messages=[{"role": "user", "content": "Go."}]) as stream:
            print(stream.get_final_message().stop_reason)
    """)
    with ReplyServer(whole({"error": {}}, 429, retry_after="30"), api_replies.anthropic(True)) as server:
        assert record(project, script, server.url).stdout == b"waits 30.0\ntool_use\n"
    assert replay(project, script, server.url).stdout == b"waits 0.001\ntool_use\n"


@pytest.mark.parametrize("options", [[], ["--follow"]])
def test_a_copy_can_be_replayed(project, server, loop, options):
    project.piped("view", *options, "--record", "copy.jsonl", "run.jsonl", check=True)
    (project.folder / "copy.jsonl").replace(project.folder / "run.jsonl")
    assert (replay(project, loop).returncode, replayed(project), server.requests) == (0, [True] * 3, [])


def test_of_a_copy_of_several_runs_the_last_is_replayed(project, server, loop):
    (project.folder / "both.jsonl").write_text((project.folder / "run.jsonl").read_text() * 2)
    project.piped("view", "--record", "run.jsonl", "--force", "both.jsonl", check=True)
    assert (replay(project, loop).returncode, replayed(project), server.requests) == (0, [True] * 3, [])
