"""One adapter per framework. To add one, write its file and add its line below.

An adapter has `attach(patches: Patches) -> None`. It is imported and called only once the watched program has
imported the module named here, and all that it does through `patches` is undone when watching ends.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import NamedTuple

from toolwatch.core.calls import describe
from toolwatch.core.events import notice, viewers
from toolwatch.sources.imports import after_import
from toolwatch.sources.patches import Patches


class Adapter(NamedTuple):
    file: str
    after: str
    sees: str


ADAPTERS = (
    Adapter("praisonai", after="praisonaiagents.agent.agent", sees="PraisonAI's tool calls"),
    Adapter("langchain", after="langchain_core.tools.base", sees="LangChain's and LangGraph's tool calls"),
    Adapter("pydantic_ai", after="pydantic_ai", sees="Pydantic AI's tool calls"),
    Adapter("openai_agents", after="agents.tool", sees="the OpenAI Agents SDK's tool calls"),
    Adapter("mcp", after="mcp.client.session", sees="the progress of MCP tools"),
    Adapter("tqdm", after="tqdm.std", sees="tqdm's bars"),
)


@contextmanager
def adapters_attached() -> Iterator[None]:
    """Adapt every framework that is imported now or within the block."""
    with Patches() as patches, after_import({it.after: partial(_attach, it, patches) for it in ADAPTERS}):
        yield


def _attach(adapter: Adapter, patches: Patches) -> None:
    """A framework that has changed costs the view of its calls, never the program."""
    try:
        with Patches() as own:
            import_module(f"{__name__}.{adapter.file}").attach(own)
            patches.push(own.pop_all())
    except Exception as error:
        viewers.emit(
            notice(
                f"Cannot see {adapter.sees}: this version differs from the tested one ({describe(error)}). "
                "Tools marked @tracked still show."
            )
        )
