from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import convert_to_messages, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import ToolException, tool

from tests.conformance.drivers.base import Driver


class ScriptedChat(BaseChatModel):
    """Follows the server's script in process: LangChain's OpenAI client is a package of its own."""

    server: Any
    _llm_type = "scripted"

    def bind_tools(self, tools, **_):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **_):
        messages = convert_to_openai_messages(messages)
        self.server.requests.append({"messages": messages})
        [reply] = convert_to_messages([self.server.message_for(self.server.reply_to(messages))])
        return ChatResult(generations=[ChatGeneration(message=reply)])


class LangGraph(Driver):
    HANDLED = ToolException
    USES_HTTP = False
    ASYNC_TOOLS_IN = ("run_async", "run_streamed")

    def agent(self, name, tools):
        from langchain.agents import create_agent  # Not at the top: `ScriptedChat` is also used with LangChain 0.3.

        tools = [tool(function, description="A tool.") for function in tools]
        for each in tools:
            each.handle_tool_error = True
        return create_agent(ScriptedChat(server=self.server), tools, name=name)

    def run(self, agent, prompt):
        return agent.invoke({"messages": [prompt]})["messages"][-1].content

    async def run_async(self, agent, prompt):
        return (await agent.ainvoke({"messages": [prompt]}))["messages"][-1].content

    async def run_streamed(self, agent, prompt):
        steps = [step async for step in agent.astream({"messages": [prompt]}, stream_mode=["messages", "values"])]
        return steps[-1][1]["messages"][-1].content
