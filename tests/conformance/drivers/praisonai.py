from praisonaiagents import Agent, ExecutionConfig

from tests.conformance.drivers.base import Driver


class PraisonAI(Driver):
    PARALLEL_IN = ()

    def agent(self, name, tools):
        once = ExecutionConfig(max_retry_limit=0)
        return Agent(name=name, instructions="Help.", model="gpt-4o-mini", tools=tools, execution=once)

    def run(self, agent, prompt):
        return agent.chat(prompt)

    async def run_async(self, agent, prompt):
        return await agent.achat(prompt)

    def run_streamed(self, agent, prompt):
        return "".join(agent.start(prompt, stream=True))
