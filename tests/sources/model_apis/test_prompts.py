"""What was sent reads the same, whichever API it was sent to."""

import base64

import pytest

from tests.support.reply_server import whole

PICTURE = base64.b64encode(bytes(1000)).decode()
DATA_URL = f"data:image/png;base64,{PICTURE}"
SCHEMA = {"type": "object"}
TOOL = {"name": "scan", "description": "Scan a shelf.", "parameters": SCHEMA}
ARGUMENTS = '{"shelf": "north"}'

BODIES = {
    "chat": {
        "messages": [
            {"role": "developer", "content": "Be brief."},
            {
                "role": "user",
                "content": [{"type": "text", "text": "Look."}, {"type": "image_url", "image_url": {"url": DATA_URL}}],
            },
            {"role": "assistant", "tool_calls": [{"id": "c1", "function": {"name": "scan", "arguments": ARGUMENTS}}]},
            {"role": "tool", "tool_call_id": "c1", "content": "Full."},
        ],
        "tools": [{"type": "function", "function": TOOL}],
    },
    "responses": {
        "instructions": "Be brief.",
        "input": [
            {
                "role": "user",
                "content": [{"type": "input_text", "text": "Look."}, {"type": "input_image", "image_url": DATA_URL}],
            },
            {"type": "reasoning", "summary": [], "encrypted_content": PICTURE},
            {"type": "function_call", "call_id": "c1", "name": "scan", "arguments": ARGUMENTS},
            {"type": "function_call_output", "call_id": "c1", "output": "Full."},
        ],
        "tools": [{"type": "function", **TOOL}],
    },
    "anthropic": {
        "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
        "messages": [
            {
                "role": "user",
                "content": [
                    {"type": "text", "text": "Look."},
                    {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PICTURE}},
                ],
            },
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "c1", "name": "scan", "input": {"shelf": "north"}}],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "Full."}]},
        ],
        "tools": [{"name": "scan", "description": "Scan a shelf.", "input_schema": SCHEMA}],
    },
    "gemini": {
        "system_instruction": {"parts": [{"text": "Be brief."}]},
        "contents": [
            {"parts": [{"text": "Look."}, {"inlineData": {"mime_type": "image/png", "data": PICTURE}}]},
            {"role": "model", "parts": [{"functionCall": {"id": "c1", "name": "scan", "args": {"shelf": "north"}}}]},
            {"role": "user", "parts": [{"functionResponse": {"id": "c1", "name": "scan", "response": "Full."}}]},
        ],
        "tools": [{"functionDeclarations": [TOOL]}],
    },
    "ollama": {
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Look.", "images": [DATA_URL]},
            {
                "role": "assistant",
                "tool_calls": [{"id": "c1", "function": {"name": "scan", "arguments": {"shelf": "north"}}}],
            },
            {"role": "tool", "tool_call_id": "c1", "tool_name": "scan", "content": "Full."},
        ],
        "tools": [{"type": "function", "function": TOOL}],
    },
}


@pytest.mark.parametrize("api", BODIES)
def test_a_conversation_has_one_form(exchanges, api):
    start = exchanges.make(api, BODIES[api], whole({})).start
    assert (start["system"], start["tools"], "forced_call" in start) == ("Be brief.", [TOOL], False)
    picture = {"type": "file", "media_type": "image/png", "size": 1000}
    call = {"type": "tool_call", "id": "c1", "name": "scan", "arguments": {"shelf": "north"}}
    assert start["messages"] == [
        {"role": "user", "parts": [{"type": "text", "text": "Look."}, picture]},
        {"role": "assistant", "parts": [call]},
        {"role": "tool", "parts": [{"type": "tool_result", "id": "c1", "name": "scan", "result": "Full."}]},
    ]


def with_one_value_replaced(value, new):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            for item in (new, *with_one_value_replaced(value[key], new)):
                changed = value.copy()
                changed[key] = item
                yield changed


@pytest.mark.parametrize("api", BODIES)
def test_a_request_that_the_provider_would_refuse_is_still_a_row(exchanges, api):
    for odd in (None, 7, "text", [7], {"a": None}):
        for body in with_one_value_replaced(BODIES[api], odd):
            assert exchanges.make(api, body, whole({"error": "No."}, 400)).error == "No."


def test_a_failed_result_and_its_picture(exchanges):
    content = [
        {"type": "text", "text": "Jammed."},
        {"type": "image", "source": {"url": "https://example.com/a.jpg?x=1"}},
    ]
    result = {"type": "tool_result", "tool_use_id": "c1", "is_error": True, "content": content}
    start = exchanges.make("anthropic", {"messages": [{"role": "user", "content": [result]}]}, whole({})).start
    assert start["messages"][0]["parts"] == [
        {"type": "tool_result", "id": "c1", "is_error": True, "result": "Jammed."},
        {"type": "file", "media_type": "image/jpeg"},
    ]


@pytest.mark.parametrize(("response", "failed"), [({"error": "Jammed."}, True), ({"error": 0.03}, False)])
def test_gemini_marks_a_failure_with_an_error_key(exchanges, response, failed):
    body = {"contents": [{"parts": [{"functionResponse": {"name": "scan", "response": response}}]}]}
    [part] = exchanges.make("gemini", body, whole({})).start["messages"][0]["parts"]
    assert part.get("is_error", False) == failed


@pytest.mark.parametrize(
    ("api", "choice"),
    [
        ("chat", {"tool_choice": {"type": "function", "function": {"name": "scan"}}}),
        ("responses", {"tool_choice": {"type": "function", "name": "scan"}}),
        ("anthropic", {"tool_choice": {"type": "tool", "name": "scan"}}),
        ("gemini", {"toolConfig": {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["scan"]}}}),
    ],
)
def test_a_forced_call_is_marked(exchanges, api, choice):
    assert exchanges.make(api, BODIES[api] | choice, whole({})).start["forced_call"]


@pytest.mark.parametrize(
    ("api", "url", "model", "provider"),
    [
        ("chat", "https://shop.openai.azure.com/openai/deployments/big/chat/completions", "big", "azure.ai.openai"),
        (
            "anthropic",
            "https://eu-aiplatform.googleapis.com/v1/models/opus@1:streamRawPredict",
            "opus@1",
            "gcp.vertex_ai",
        ),
        ("anthropic", "https://example.com/model/opus-v1%3A0/invoke", "opus-v1:0", None),
    ],
)
def test_the_address_can_name_the_model_and_the_provider(exchanges, api, url, model, provider):
    start = exchanges.make(api, BODIES[api], whole({}), url=url).start
    assert (start["model"], start.get("provider")) == (model, provider)
