"""The model APIs that can be read. To add one, write a parser, and list it here and in `protocol/recognising.py`."""

from collections.abc import Callable
from typing import NamedTuple

from toolwatch.sources.model_apis.content import Json, Prompt
from toolwatch.sources.model_apis.parsed_reply import ParsedReply
from toolwatch.sources.model_apis.parsers import (
    anthropic,
    chat,
    converse,
    embeddings,
    gemini,
    interactions,
    ollama,
    responses,
)


class Api(NamedTuple):
    read_prompt: Callable[[Json, str], Prompt]
    """Takes the request's body and its path."""
    reply: Callable[[], ParsedReply]
    keys: tuple[str, ...]
    """A request has one of these at the top of its body. The probe, which parses nothing, can be wrong about that."""
    messages_key: str | None = "messages"
    """The field that holds the conversation."""
    streams_json_lines: bool = False


APIS = {
    "chat": Api(chat.read_prompt, chat.ChatReply, ("messages", "prompt")),
    "responses": Api(
        responses.read_prompt,
        responses.ResponsesReply,
        ("input", "prompt", "previous_response_id", "conversation"),
        "input",
    ),
    "anthropic": Api(anthropic.read_prompt, anthropic.AnthropicReply, ("messages",)),
    "gemini": Api(gemini.read_prompt, gemini.GeminiReply, ("contents",), "contents"),
    "interactions": Api(interactions.read_prompt, interactions.InteractionsReply, ("model", "agent"), "input"),
    "converse": Api(converse.read_prompt, converse.ConverseReply, ("messages", "promptVariables")),
    "embeddings": Api(
        embeddings.read_prompt, embeddings.EmbeddingsReply, ("input", "prompt", "content", "requests"), None
    ),
    "ollama": Api(ollama.read_prompt, ollama.OllamaReply, ("messages", "prompt"), streams_json_lines=True),
}

# The names are those of OpenTelemetry's `gen_ai.provider.name`, where it has one. They play no part in the price.
_PROVIDERS = {
    "api.openai.com": "openai",
    "openai.azure.com": "azure.ai.openai",
    "api.anthropic.com": "anthropic",
    "generativelanguage.googleapis.com": "gcp.gemini",
    "aiplatform.googleapis.com": "gcp.vertex_ai",
    "api.deepseek.com": "deepseek",
    "api.groq.com": "groq",
    "api.mistral.ai": "mistral_ai",
    "api.perplexity.ai": "perplexity",
    "api.x.ai": "x_ai",
    "openrouter.ai": "openrouter",
}


def provider_at(host: str) -> str | None:
    if host.startswith("bedrock-runtime.") and host.endswith(".amazonaws.com"):
        return "aws.bedrock"
    for domain, provider in _PROVIDERS.items():
        # Vertex AI puts the region before a hyphen.
        if (
            host == domain
            or host.endswith(f".{domain}")
            or (provider == "gcp.vertex_ai" and host.endswith(f"-{domain}"))
        ):
            return provider
    return None
