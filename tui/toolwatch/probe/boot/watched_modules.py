"""Which listener to attach once the program has imported a module. To support a library, add its line here.

Every watched Python process reads this table as it starts, so this file imports nothing.
"""

LISTENERS = {
    # Agent frameworks
    "agents": "adapters.openai_agents",
    "agno.agent": "adapters.agno",
    "crewai": "adapters.crewai",
    "google.adk.runners": "adapters.google_adk",
    "inspect_ai": "adapters.inspect_ai",
    "langchain_core.tools.base": "adapters.langchain.adapter",
    "llama_index.core": "adapters.llama_index",
    "mcp.client.session": "adapters.mcp.adapter",
    "praisonaiagents": "adapters.praisonai.adapter",
    "pydantic_ai": "adapters.pydantic_ai",
    "smolagents": "adapters.smolagents",
    "strands": "adapters.strands",
    # Progress bars
    "rich.progress": "progress.rich_progress",
    "tqdm.std": "progress.tqdm",
    # What a row belongs to
    "_pytest.runner": "adapters.pytest",
    "starlette.applications": "adapters.starlette",
    # HTTP clients
    "aiohttp": "http.aiohttp",
    "httpx": "http.httpx",
    "httpx2": "http.httpx2",
    "urllib.request": "http.urllib_request",
    "urllib3": "http.urllib3",
    "websocket._core": "http.websocket_client",
    "websockets.uri": "http.websockets",
}

PROCESS_STARTERS = ("multiprocessing.process", "multiprocessing.pool", "concurrent.futures.process")
"""The modules that `calls/across_processes.py` follows."""
