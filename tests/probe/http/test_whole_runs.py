"""Programs under `toolwatch run`, as `summary --json` tells them."""

import pytest

from tests.support.api_replies import anthropic_message, chat_chunk, chat_message
from tests.support.reply_server import HANG, events, whole

BUSY = whole({"error": {"message": "Slow down."}}, 429, retry_after_ms="20")

OPENAI_LOOP = """
import json, openai
client, messages = openai.OpenAI(base_url=sys.argv[1], api_key="k"), [{"role": "user", "content": "Take stock."}]
while (said := client.chat.completions.create(model="m", messages=messages).choices[0].message).tool_calls:
    messages.append(said)
    for call in said.tool_calls:
        shelf = json.loads(call.function.arguments)["shelf"]
        result = "12 boxes" if shelf == "north" else "Error: no such shelf"
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
client.chat.completions.create(
    model="m",
    messages=[{"role": "user", "content": "As a report."}],
    tool_choice={"type": "function", "function": {"name": "Report"}},
)
"""

ANTHROPIC_LOOP = """
import anthropic
client, messages = anthropic.Anthropic(base_url=sys.argv[1], api_key="k"), [{"role": "user", "content": "Take stock."}]
while True:
    said = client.messages.create(model="m", max_tokens=99, messages=messages).content
    results = [
        {"type": "tool_result", "tool_use_id": call.id}
        | ({"content": "12 boxes"} if call.input["shelf"] == "north" else {"content": "no shelf", "is_error": True})
        for call in said
        if call.type == "tool_use"
    ]
    if not results:
        break
    messages += [{"role": "assistant", "content": said}, {"role": "user", "content": results}]
client.messages.create(
    model="m",
    max_tokens=99,
    messages=[{"role": "user", "content": "As a report."}],
    tool_choice={"type": "tool", "name": "Report"},
)
"""


def chat_calls(name, *shelves):
    functions = {shelf: {"name": name, "arguments": f'{{"shelf": "{shelf}"}}'} for shelf in shelves}
    return whole(
        chat_message(tool_calls=[{"id": id, "type": "function", "function": f} for id, f in functions.items()])
    )


def anthropic_calls(name, *shelves):
    blocks = ({"type": "tool_use", "id": shelf, "name": name, "input": {"shelf": shelf}} for shelf in shelves)
    return whole(anthropic_message(*blocks))


@pytest.mark.parametrize(
    ("loop", "calls", "answer"),
    [
        (OPENAI_LOOP, chat_calls, chat_message(content="North is full.")),
        (ANTHROPIC_LOOP, anthropic_calls, anthropic_message({"type": "text", "text": "North is full."})),
    ],
    ids=["openai", "anthropic"],
)
def test_a_loop_with_no_framework(project, api, loop, calls, answer):
    api.replies = [calls("scan", "north", "west"), BUSY, whole(answer), calls("Report", "all")]
    project.piped("run", "--record", "run.jsonl", project.script(loop), api.url, check=True)
    summary = project.summary()
    assert [request["state"] for request in summary["requests"]] == ["done", "error", "done", "done"]
    assert "Slow down." in summary["requests"][1]["error"]
    assert [(call["name"], call["arguments"], call["state"], call["inferred"]) for call in summary["calls"]] == [
        ("scan", {"shelf": "north"}, "done", True),
        ("scan", {"shelf": "west"}, "error", True),
    ]
    usage = summary["usage"]
    assert (usage["input_tokens"], usage["cached_tokens"], usage["output_tokens"]) == (300, 120, 60)
    assert (usage["cost_usd"], summary["answer"]) == (None, "North is full.")


STREAM_LEFT_OPEN = """
import httpx
client, body = httpx.Client(), {"model": "m", "messages": [], "stream": True}
chunks = client.send(client.build_request("POST", sys.argv[1], json=body), stream=True).iter_bytes()
next(chunks)
sys.kept_until_the_very_end = chunks
"""


def test_a_stream_that_is_open_at_the_exit_is_interrupted_without_noise(project, api):
    api.replies = [events(chat_chunk(content="One"), HANG)]
    script, url = project.script(STREAM_LEFT_OPEN), f"{api.url}/chat/completions"
    ran = project.piped("run", "--record", "run.jsonl", script, url, check=True)
    assert [(request["state"], request["text"]) for request in project.summary()["requests"]] == [
        ("interrupted", "One")
    ]
    assert b"Exception ignored" not in ran.stderr


FRAMEWORK_RUN = """
import asyncio
from pydantic_ai import Agent

helper = Agent("openai-chat:m", name="helper")
clerk = Agent("openai-chat:m", name="clerk")

@clerk.tool_plain
async def scan(shelf: str) -> str:
    return (await helper.run("Count them.")).output

async def main():
    async with clerk.run_stream("Take stock.") as result:
        await result.get_output()

asyncio.run(main())
"""


def test_under_a_framework_each_call_is_one_exact_row_and_no_text_shows_twice(project, server):
    server.script = {"Take stock.": [[("scan", {"shelf": "north"})], "North is full."], "Count them.": ["12 boxes"]}
    ran = project.piped("run", "--record", "run.jsonl", project.script(FRAMEWORK_RUN), env=server.env, check=True)
    summary = project.summary()
    [call] = summary["calls"]
    assert (call["state"], call["result"], call["inferred"]) == ("done", "12 boxes", False)
    assert [(request["agent"], request["parent"], request["text"] or "") for request in summary["requests"]] == [
        ("clerk", None, ""),
        ("helper", call["id"], "12 boxes"),
        ("clerk", None, "North is full."),
    ]
    log, _, ending = ran.stderr.decode().partition("Finished")
    assert summary["answer"] == "North is full."
    assert "North is full." not in log and ending.splitlines().count("North is full.") == 1
