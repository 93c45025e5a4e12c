from crewai import LLM, Agent, Crew, Task
from crewai.tools import BaseTool, tool

from tests.conformance.drivers.base import Driver


class CrewAI(Driver):
    CANCELS_TOOLS = False  # Every tool runs in a thread.

    def agent(self, name, tools, **options):
        model = LLM("openai/gpt-4o-mini", base_url=self.server.url, api_key="sk-test")
        tools = [each if isinstance(each, BaseTool) else tool(each) for each in tools]
        return Agent(role=name, goal="Help.", backstory="A librarian.", llm=model, tools=tools, **options)

    def crew(self, agent, prompt, *coworkers, **options):
        task = Task(description=prompt, expected_output="A count.", agent=agent)
        return Crew(agents=[agent, *coworkers], tasks=[task], tracing=False, **options)

    def run(self, agent, prompt):
        return self.crew(agent, prompt).kickoff().raw

    async def run_async(self, agent, prompt):
        return (await self.crew(agent, prompt).akickoff()).raw

    def run_streamed(self, agent, prompt):
        """An agent on its own, with no crew."""
        agent.llm.stream = True
        return agent.kickoff(prompt).raw
