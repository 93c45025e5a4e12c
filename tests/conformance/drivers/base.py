"""What the suite needs of a framework: to build an agent from plain functions, and to run it in three ways."""

import asyncio


class Driver:
    """A subclass has `agent(name, tools)`, and `run`, `run_async` and `run_streamed`, which give the answer.

    `HANDLED` is the exception that the framework hands to the model instead of ending the run.
    """

    HANDLED = RuntimeError

    def __init__(self, server):
        self.server = server

    def ask(self, mode, agent, prompt):
        outcome = getattr(self, mode)(agent, prompt)
        return asyncio.run(outcome) if asyncio.iscoroutine(outcome) else outcome
