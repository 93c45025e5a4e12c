"""Embeddings, in the forms of OpenAI, Gemini and Ollama. The vectors are not kept."""

from toolwatch.protocol.events import payload
from toolwatch.sources.model_apis.content import (
    Json,
    Prompt,
    as_user_message,
    count,
    objects,
    string,
    text_of,
)
from toolwatch.sources.model_apis.parsed_reply import ParsedReply
from toolwatch.sources.model_apis.parsers import gemini
from toolwatch.sources.model_apis.parsers.chat import model_named
from toolwatch.sources.pricing.usage import BilledUsage, stated_cost


def read_prompt(body: Json, path: str) -> Prompt:
    if "input" in body or "prompt" in body:
        model, texts = model_named(body, path), body.get("input") or body.get("prompt")
    else:
        contents = [request.get("content") for request in objects(body.get("requests")) or [body]]
        prompt = gemini.read_prompt({"contents": contents}, path)
        model, texts = (
            prompt.model,
            [text_of(item["parts"]) for item in map(prompt.messages.read, prompt.messages.items)],
        )
    return Prompt(model, False, "", as_user_message(texts), [])


class EmbeddingsReply(ParsedReply):
    def read(self, data: Json) -> None:
        self.finished = any(key in data for key in ("data", "embedding", "embeddings"))
        self.model = string(data.get("model")) or None
        usage = payload(data.get("usage") or data.get("usageMetadata")) or data
        names = ("prompt_tokens", "total_tokens", "promptTokenCount", "prompt_eval_count")
        sent = next((count(usage[name]) for name in names if name in usage), None)
        self.usage = BilledUsage(sent, 0, stated_usd=stated_cost(usage))
