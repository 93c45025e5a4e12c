import asyncio

from llama_index.core.agent import AgentWorkflow, FunctionAgent
from llama_index.llms.openai import OpenAI

from tests.conformance.drivers.base import Driver


class LlamaIndex(Driver):
    """Its agents are only async, so `run` takes the other way to run one: inside an `AgentWorkflow`."""

    def model(self):
        return OpenAI("gpt-4o-mini", api_base=self.server.url, api_key="sk-test")

    def agent(self, name, tools):
        return FunctionAgent(name=name, description="Helps.", tools=tools, llm=self.model(), streaming=False)

    async def run(self, agent, prompt):
        return str(await AgentWorkflow([agent]).run(prompt))

    async def run_async(self, agent, prompt):
        handler = agent.run(prompt)
        try:
            return str(await handler)
        except asyncio.CancelledError:
            await handler.cancel_run()
            raise

    async def run_streamed(self, agent, prompt):
        agent.streaming = True
        handler = agent.run(prompt)
        async for _ in handler.stream_events():
            pass
        return str(await handler)
