"""A request's settings: what shapes the reply, apart from the model, the prompt and the tools."""

from toolwatch.sources.model_apis.content import Json
from toolwatch.values.json_data import portable

_SETTING_CHARS = 2_000

# Ids, labels and the way of delivery are left out, since they differ between runs that ask the same.
_NAMES = (
    *("temperature", "top_p", "top_k", "min_p", "seed", "n", "stop", "stop_sequences", "logit_bias"),
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "max_tool_calls"),
    *("frequency_penalty", "presence_penalty", "repetition_penalty"),
    *("reasoning", "reasoning_effort", "thinking", "think", "verbosity", "service_tier", "truncation"),
    *("tool_choice", "parallel_tool_calls", "response_format", "text", "format", "output_config", "output_format"),
    *("dimensions", "safetySettings"),
)
_SECTIONS = ("generationConfig", "generation_config", "inferenceConfig", "additionalModelRequestFields", "options")
"""Some APIs keep their settings together under one of these names."""


def read_settings(body: Json) -> Json:
    """The settings that a request's body gives, under the API's own names."""
    settings = {name: body.get(name) for name in _NAMES}
    for name in _SECTIONS:
        if isinstance(section := body.get(name), dict):
            settings |= section
    return {name: portable(value, _SETTING_CHARS) for name, value in settings.items() if value is not None}


def asks_for_cache(body: bytes) -> bool:
    """Whether a request has a cache marker. Inside a message's text, the closing quote would be escaped."""
    return b'"cache' in body and (b'"cache_control"' in body or b'"cachePoint"' in body)
