"""Telling a request to a model from other traffic, by its path and then by its body. The host plays no part."""

import re
from collections.abc import Callable

UNREAD = "unread"
"""The API of a request that surely goes to a model but cannot be read. It asks the gate with an empty body."""
# The API, how its path ends, and the JSON keys that its body must have. The first match wins.
_APIS = (
    ("chat", re.compile(r"/chat/completions/?$"), (b'"messages"',)),
    ("chat", re.compile(r"/(v1|fim|deployments/[^/]+)/completions/?$"), (b'"prompt"',)),
    ("chat", re.compile(r"/completions/?$"), (b'"model"', b'"prompt"')),
    ("chat", re.compile(r"/publishers/(mistralai|ai21)/.+(:|%3A)(rawPredict|streamRawPredict)$"), (b'"model"',)),
    ("responses", re.compile(r"/responses(/compact)?/?$"), (b'"model"', b'"input"')),
    ("responses", re.compile(r"/responses(/compact)?/?$"), (b'"model"', b'"previous_response_id"')),
    ("responses", re.compile(r"/responses/?$"), (b'"model"', b'"conversation"')),
    ("responses", re.compile(r"/v1/responses/?$"), (b'"prompt"',)),  # A stored prompt names the model itself.
    ("anthropic", re.compile(r"/messages/?$"), (b'"model"', b'"messages"')),
    ("anthropic", re.compile(r"(:rawPredict|:streamRawPredict)$"), (b'"anthropic_version"', b'"messages"')),
    ("anthropic", re.compile(r"/invoke(-with-response-stream)?$"), (b'"anthropic_version"', b'"messages"')),
    ("gemini", re.compile(r"(:|%3A)(generateContent|streamGenerateContent)$"), (b'"contents"',)),
    ("interactions", re.compile(r"/v1(alpha|beta)?\d?/(.+/)?interactions/?$"), (b'"model"',)),
    ("interactions", re.compile(r"/v1(alpha|beta)?\d?/(.+/)?interactions/?$"), (b'"agent"', b'"input"')),
    ("converse", re.compile(r"/model/.+/converse(-stream)?$"), ()),
    ("embeddings", re.compile(r"/(embeddings|api/embed)/?$"), (b'"model"', b'"input"')),
    ("embeddings", re.compile(r"/deployments/[^/]+/embeddings$"), (b'"input"',)),
    ("embeddings", re.compile(r"/api/embeddings$"), (b'"model"', b'"prompt"')),
    ("embeddings", re.compile(r"(:|%3A)(embedContent|batchEmbedContents)$"), (b'"content"',)),
    ("ollama", re.compile(r"/api/chat/?$"), (b'"model"', b'"messages"')),
    ("ollama", re.compile(r"/api/generate/?$"), (b'"model"', b'"prompt"')),
)
# Paths that only a model's API has. Some of them have no parser.
_SURELY_A_MODEL = re.compile(
    r"(/chat/completions|/(v1|openai|codex)/(responses(/compact)?|completions|embeddings|realtime)|/v1/messages"
    r"|(:|%3A)(generateContent|streamGenerateContent)|\.BidiGenerateContent\w*"
    r"|/model/.+/(converse|converse-stream|invoke|invoke-with-response-stream)"
    r"|/(v1|deployments/[^/]+)/(images/(generations|edits)|audio/(speech|transcriptions|translations)))/?$"
)
_BACKGROUND_REPLY = re.compile(
    r"(/responses/resp_|/interactions/v1_|/v1(alpha|beta)\d?/(.+/)?interactions/)[\w=-]+(/cancel)?$"
)


def recognise(path: str, get_body: Callable[[], object]) -> tuple[str, bytes] | None:
    """The API and the body of a POST to a model. `get_body` is called only if the path is an API's.

    A body that is neither bytes nor text, such as a file, is never read: that would use it up.
    """
    candidates = [(api, keys) for api, ending, keys in _APIS if ending.search(path)]
    if not candidates or "/count-tokens:" in path:  # Vertex AI counts tokens as if a model of this name did.
        return None
    body = get_body()
    if isinstance(body, str):
        body = body.encode(errors="replace")
    if not isinstance(body, bytes | bytearray):
        return None
    for api, keys in candidates:
        if all(key in body for key in keys):
            return api, bytes(body)
    return None


def is_api_path(path: str) -> bool:
    """Whether `recognise` needs the body."""
    return any(ending.search(path) for _, ending, _ in _APIS)


def is_model_path(path: str) -> bool:
    """Whether a request that `recognise` could not read, or a WebSocket, goes to a model all the same."""
    return _SURELY_A_MODEL.search(path) is not None


def is_poll(method: str, path: str) -> bool:
    """Whether the request fetches or cancels a reply that the provider writes in the background."""
    return method == ("POST" if path.endswith("/cancel") else "GET") and _BACKGROUND_REPLY.search(path) is not None
