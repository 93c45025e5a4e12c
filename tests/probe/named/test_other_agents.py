"""Agents that have no adapter, unedited."""

import sys
from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.skipif(sys.version_info < (3, 12), reason="sys.monitoring is new in Python 3.12")

TOOL = '''
def scan(shelf: str) -> str:
    """Count the books on a shelf."""
    print("reading", shelf)
    if shelf == "south":
        raise LookupError("no such shelf")
    return "12 books"
'''
AUTOGEN = """
import asyncio
from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient
agent = AssistantAgent("clerk", OpenAIChatCompletionClient(model="gpt-4o"), tools=[scan], max_tool_iterations=3)
asyncio.run(agent.run(task="Go."))
"""
HAYSTACK = """
from haystack.components.agents import Agent
from haystack.components.generators.chat import OpenAIChatGenerator
from haystack.dataclasses import ChatMessage
from haystack.tools import tool
Agent(chat_generator=OpenAIChatGenerator(), tools=[tool(scan)]).run(messages=[ChatMessage.from_user("Go.")])
"""
LLM = """
import llm
llm.get_model("gpt-4o").chain("Go.", tools=[scan]).text()
"""


@pytest.mark.parametrize(
    ("package", "source"),
    [
        pytest.param("autogen_agentchat", TOOL + AUTOGEN, id="autogen"),
        pytest.param("autogen_agentchat", TOOL.replace("def", "async def") + AUTOGEN, id="autogen-async"),
        pytest.param("haystack", TOOL + HAYSTACK, id="haystack"),
        pytest.param("llm", TOOL + LLM, id="llm"),
    ],
)
def test_calls_are_exact_and_one_that_raises_fails(project, server, package, source):
    if not find_spec(package):
        pytest.skip(f"{package} is not installed")
    server.script = [[("scan", {"shelf": "north"}), ("scan", {"shelf": "south"})], "Done."]
    env = server.env | {"HAYSTACK_TELEMETRY_ENABLED": "False", "LLM_USER_PATH": str(project.folder)}
    process = project.piped("run", "--record", "run.jsonl", project.script(source), env=env)
    assert process.returncode == 0, process.stderr.decode()
    calls = project.summary()["calls"]
    assert sorted((call["arguments"]["shelf"], call["state"], call["error"], call["inferred"]) for call in calls) == [
        ("north", "done", None, False),
        ("south", "error", "LookupError: no such shelf", False),
    ]


@pytest.mark.skipif(not find_spec("haystack"), reason="haystack is not installed")
def test_an_inferred_call_fails_by_haystacks_wording(project, server):
    server.script = [[("count", {"shelf": "south"}), ("unknown", {})], "Done."]
    script = project.script(TOOL + HAYSTACK.replace("tool(scan)", "tool(scan, name='count')"))
    project.piped("run", "--record", "run.jsonl", script, env=server.env | {"HAYSTACK_TELEMETRY_ENABLED": "False"})
    count, unknown = project.summary()["calls"]
    assert (count["state"], count["error"], count["inferred"]) == ("error", "no such shelf", True)
    assert unknown["state"] == "error"
