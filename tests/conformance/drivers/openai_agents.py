from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner, function_tool
from openai import AsyncOpenAI

from tests.conformance.drivers.base import Driver

CONFIG = RunConfig(tracing_disabled=True, tool_not_found_behavior="return_error_to_model")


class OpenAIAgents(Driver):
    def model(self):
        return OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=self.server.url, api_key="sk-test"))

    def agent(self, name, tools):
        return Agent(name, model=self.model(), tools=[function_tool(function) for function in tools])

    def run(self, agent, prompt):
        return Runner.run_sync(agent, prompt, run_config=CONFIG).final_output

    async def run_async(self, agent, prompt):
        return (await Runner.run(agent, prompt, run_config=CONFIG)).final_output

    async def run_streamed(self, agent, prompt):
        stream = Runner.run_streamed(agent, prompt, run_config=CONFIG)
        async for _ in stream.stream_events():
            pass
        return stream.final_output
