from pydantic_ai import Agent, ModelRetry
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.conformance.drivers.base import Driver


class PydanticAI(Driver):
    HANDLED = ModelRetry

    def agent(self, name, tools):
        model = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=self.server.url, api_key="sk-test"))
        return Agent(model, name=name, tools=tools)

    def run(self, agent, prompt):
        return agent.run_sync(prompt).output

    async def run_async(self, agent, prompt):
        return (await agent.run(prompt)).output

    async def run_streamed(self, agent, prompt):
        async with agent.run_stream(prompt) as stream:
            return await stream.get_output()
