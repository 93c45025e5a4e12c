"""What the suite needs of a framework: to build an agent from plain functions, and to run it."""

import asyncio


class Driver:
    """A subclass has `agent(name, tools)`, and a method for each of its modes, which gives the answer."""

    HANDLED = RuntimeError  # The exception that the framework hands to the model instead of ending the run.
    PARALLEL_IN = ("run", "run_async", "run_streamed")  # The modes in which the calls of one reply run at once.
    ASYNC_TOOLS_IN = ("run", "run_async", "run_streamed")  # The modes in which a tool may be a coroutine function.
    CANCELS_TOOLS = True  # Cancelling the task of a run cancels the tool that it is waiting for.
    USES_HTTP = True  # The driver's model asks the server, so its requests have rows.

    def __init__(self, server):
        self.server = server

    def ask(self, mode, agent, prompt):
        outcome = getattr(self, mode)(agent, prompt)
        return asyncio.run(outcome) if asyncio.iscoroutine(outcome) else outcome

    def ask_from_a_tool(self, agent, prompt):
        return self.ask("run_async", agent, prompt)

    def script(self, prompt, calls, answer):
        """For a model that makes these calls in one reply, and then answers."""
        return {prompt: [list(calls), answer]}
