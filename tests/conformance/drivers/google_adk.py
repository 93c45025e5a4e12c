from google.adk import Agent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.integrations.openai import OpenAILlm
from google.adk.runners import InMemoryRunner
from google.genai import types

from tests.conformance.drivers.base import Driver


def tell_the_model(tool, args, tool_context, error):
    return {"note": "try another shelf"} if isinstance(error, RuntimeError) else None


class GoogleADK(Driver):
    PARALLEL_IN = ()  # Only async tools run at once.

    def agent(self, name, tools, **options):
        model = OpenAILlm(model="scripted")
        return Agent(name=name, model=model, tools=tools, on_tool_error_callback=tell_the_model, **options)

    def run(self, agent, prompt):
        runner, request = self._prepare(agent, prompt)
        return self._last_text(list(runner.run(**request)))

    async def run_async(self, agent, prompt, config=None):
        runner, request = self._prepare(agent, prompt)
        return self._last_text([event async for event in runner.run_async(**request, run_config=config)])

    async def run_streamed(self, agent, prompt):
        return await self.run_async(agent, prompt, RunConfig(streaming_mode=StreamingMode.SSE))

    def ask_from_a_tool(self, agent, prompt):
        """A plain tool runs on the event loop, where it cannot start another."""
        return self.run(agent, prompt)

    def _prepare(self, agent, prompt):
        runner = InMemoryRunner(agent)
        runner.auto_create_session = True
        return runner, {"user_id": "reader", "session_id": "visit", "new_message": types.UserContent(prompt)}

    def _last_text(self, events):
        return events[-1].content.parts[0].text if events and events[-1].content else None
