import asyncio

from tests.conformance.drivers.base import Driver
from toolwatch import Agent


class OwnAgent(Driver):
    def agent(self, name, tools):
        return lambda stream: Agent(name=name, tools=tools, stream=stream, model="scripted")

    def run(self, agent, prompt):
        return agent(stream=False).start(prompt)

    async def run_async(self, agent, prompt):
        return await asyncio.to_thread(self.run, agent, prompt)

    def run_streamed(self, agent, prompt):
        return agent(stream=True).start(prompt)
