"""One adapter per framework. To add one, write its file and add its line below.

An adapter has `attach(patches: Patches) -> None`. It is imported and called only once the watched program has
imported the module named here, and all that it does through `patches` is undone when watching ends.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import NamedTuple

from toolwatch.sources.adapters.hooks import cannot_see
from toolwatch.sources.imports import after_import
from toolwatch.sources.patches import Patches


class Adapter(NamedTuple):
    file: str
    after: str
    """Once this module has run, all that the adapter imports must be there: its package may be half imported."""
    sees: str
    proof: str | None = None
    """A module that the framework has loaded by then, and that a program's own package of the same name has not."""


ADAPTERS = (
    Adapter("praisonai", after="praisonaiagents", sees="PraisonAI's tool calls"),
    Adapter("langchain", after="langchain_core.tools.base", sees="LangChain's and LangGraph's tool calls"),
    Adapter("pydantic_ai", after="pydantic_ai", sees="Pydantic AI's tool calls", proof="pydantic_ai.messages"),
    Adapter("openai_agents", after="agents", sees="the OpenAI Agents SDK's tool calls", proof="agents.strict_schema"),
    Adapter("mcp", after="mcp.client.session", sees="the progress of MCP tools", proof="mcp.shared.exceptions"),
    Adapter("tqdm", after="tqdm.std", sees="tqdm's bars"),
)


@contextmanager
def adapters_attached() -> Iterator[None]:
    """Adapt every framework that is imported now or within the block."""
    with Patches() as patches, after_import({it.after: partial(_attach, it, patches) for it in ADAPTERS}):
        yield


def _attach(adapter: Adapter, patches: Patches) -> None:
    """A framework that has changed costs the view of its calls, never the program."""
    if adapter.proof and adapter.proof not in sys.modules:
        return
    try:
        with Patches() as own:
            import_module(f"{__name__}.{adapter.file}").attach(own)
            patches.push(own.pop_all())
    except Exception as error:
        cannot_see(adapter.sees, error)
