from agno.agent import Agent
from agno.exceptions import RetryAgentRun
from agno.models.openai import OpenAIChat

from tests.conformance.drivers.base import Driver


class Agno(Driver):
    HANDLED = RetryAgentRun
    PARALLEL_IN = ASYNC_TOOLS_IN = ("run_async", "run_streamed")

    def model(self):
        return OpenAIChat("scripted")

    def agent(self, name, tools, **options):
        return Agent(name=name, model=self.model(), tools=tools, telemetry=False, **options)

    def run(self, agent, prompt):
        return agent.run(prompt).content

    async def run_async(self, agent, prompt):
        return (await agent.arun(prompt)).content

    async def run_streamed(self, agent, prompt):
        return "".join([event.content or "" async for event in agent.arun(prompt, stream=True)])
