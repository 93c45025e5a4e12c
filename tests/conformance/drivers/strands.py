from strands import Agent, tool
from strands.models.openai import OpenAIModel

from tests.conformance.drivers.base import Driver


class Strands(Driver):
    def agent(self, name, tools, **options):
        model = OpenAIModel(model_id="scripted")
        tools = [each if hasattr(each, "tool_spec") else tool(each) for each in tools]
        return Agent(model, name=name, tools=tools, callback_handler=None, **options)

    def run(self, agent, prompt):
        return str(agent(prompt)).strip()

    async def run_async(self, agent, prompt):
        return str(await agent.invoke_async(prompt)).strip()

    async def run_streamed(self, agent, prompt):
        return "".join([event.get("data", "") async for event in agent.stream_async(prompt)])
