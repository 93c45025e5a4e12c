"""Telling a request to a model from other traffic, by its path and then by its body. The host plays no part."""

import re
from collections.abc import Callable

# The API, how its path ends, and the JSON keys that its body must have. The first match wins.
_APIS = (
    ("chat", re.compile(r"/chat/completions/?$"), (b'"messages"',)),
    ("responses", re.compile(r"/responses/?$"), (b'"model"', b'"input"')),
    ("responses", re.compile(r"/v1/responses/?$"), (b'"prompt"',)),  # A stored prompt names the model itself.
    ("anthropic", re.compile(r"/messages/?$"), (b'"model"', b'"messages"')),
    ("anthropic", re.compile(r"(:rawPredict|:streamRawPredict|/invoke)$"), (b'"anthropic_version"', b'"messages"')),
    ("gemini", re.compile(r"(:|%3A)(generateContent|streamGenerateContent)$"), (b'"contents"',)),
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
_BACKGROUND_REPLY = re.compile(r"(/responses/resp_[\w-]+|/v1(alpha|beta)\d?/(.+/)?interactions/[\w=-]+)(/cancel)?$")


def recognise(path: str, get_body: Callable[[], object]) -> tuple[str, bytes] | None:
    """The API and the body of a POST to a model. `get_body` is called only if the path is an API's.

    A body that is neither bytes nor text, such as a file, is never read: that would use it up.
    """
    candidates = [(api, keys) for api, ending, keys in _APIS if ending.search(path)]
    if not candidates:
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


def is_model_path(path: str) -> bool:
    """Whether a request that `recognise` could not read, or a WebSocket, goes to a model all the same."""
    return _SURELY_A_MODEL.search(path) is not None


def is_poll(method: str, path: str) -> bool:
    """Whether the request fetches or cancels a reply that the provider writes in the background."""
    return method == ("POST" if path.endswith("/cancel") else "GET") and _BACKGROUND_REPLY.search(path) is not None
