import asyncio
import inspect

from smolagents import LogLevel, OpenAIModel, Tool, ToolCallingAgent

from tests.conformance.drivers.base import Driver


def as_tool(function):
    """As a subclass, since the `tool` decorator wants each argument described in the docstring."""

    class FunctionTool(Tool):
        name, description, output_type = function.__name__, "A tool.", "any"
        inputs = {key: {"type": "any", "description": key} for key in inspect.signature(function).parameters}  # noqa: RUF012
        forward = staticmethod(function)

    return FunctionTool()


class Smolagents(Driver):
    ASYNC_TOOLS_IN = ()
    CANCELS_TOOLS = False

    def model(self):
        return OpenAIModel("scripted", api_base=self.server.url, api_key="sk-test")

    def agent(self, name, tools, kind=ToolCallingAgent, **options):
        tools = [as_tool(function) for function in tools]
        return kind(tools, self.model(), name=name, description="Helps.", verbosity_level=LogLevel.OFF, **options)

    def script(self, prompt, calls, answer):
        """A step that fails leaves no assistant message for the server to count, only the text of its error."""
        final = [("final_answer", {"answer": answer})]
        return {"Now let's retry": [final], prompt: [list(calls), final]}

    def run(self, agent, prompt):
        return str(agent.run(prompt))

    async def run_async(self, agent, prompt):
        return await asyncio.to_thread(self.run, agent, prompt)

    def run_streamed(self, agent, prompt):
        agent.stream_outputs = True
        return str(list(agent.run(prompt, stream=True))[-1].output)
