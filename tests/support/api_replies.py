"""One reply in the words of each model API, whole and streamed, and a reader for the events that requests give.

The model thinks `REASONING`, says `TEXT` and asks for `CALL`. It takes 100 tokens (40 cached) and gives 20.
"""

import json
from types import SimpleNamespace

from tests.support.reply_server import events, json_lines, whole

REASONING, TEXT = "Which shelf?", "Looking… now."
CALL = {"name": "scan", "arguments": {"shelf": "north"}}
DONE = b"data: [DONE]\n\n"
_ARGUMENTS = json.dumps(CALL["arguments"])
_CHAT_USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 40}}


def chat_chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "r", "object": "chat.completion.chunk", "created": 0, "model": "m-1", "choices": [choice]}


def chat_message(**message):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
    return {"id": "r", "object": "chat.completion", "model": "m-1", "choices": [choice], "usage": _CHAT_USAGE}


def chat(stream):
    call = {"id": "c1", "type": "function", "function": {"name": "scan", "arguments": _ARGUMENTS}}
    if not stream:
        return whole(chat_message(content=TEXT, reasoning_content=REASONING, tool_calls=[call]))
    return events(
        chat_chunk(role="assistant", reasoning_content=REASONING),
        chat_chunk(content=TEXT[:8]),
        chat_chunk(content=TEXT[8:]),
        chat_chunk(tool_calls=[call | {"index": 0, "function": {"name": "scan", "arguments": _ARGUMENTS[:5]}}]),
        chat_chunk(tool_calls=[{"index": 0, "function": {"arguments": _ARGUMENTS[5:]}}]),
        chat_chunk("tool_calls"),
        chat_chunk() | {"choices": [], "usage": _CHAT_USAGE},
        DONE,
    )


def responses(stream):
    call = {"type": "function_call", "id": "fc1", "call_id": "c1", "name": "scan", "arguments": _ARGUMENTS}
    output = [
        {"type": "reasoning", "id": "rs1", "summary": [{"type": "summary_text", "text": REASONING}]},
        {"type": "message", "id": "m1", "role": "assistant", "content": [{"type": "output_text", "text": TEXT}]},
        call,
    ]
    usage = {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 40}, "output_tokens": 20}
    response = {"id": "resp_1", "model": "m-1", "status": "completed", "error": None, "output": output, "usage": usage}
    if not stream:
        return whole(response)
    return events(
        {"type": "response.created", "response": response | {"status": "in_progress", "output": [], "usage": None}},
        {"type": "response.reasoning_summary_text.delta", "delta": REASONING},
        {"type": "response.output_text.delta", "delta": TEXT[:8]},
        {"type": "response.output_text.delta", "delta": TEXT[8:]},
        {"type": "response.output_item.added", "item": call | {"arguments": ""}},
        {"type": "response.output_item.done", "item": call},
        {"type": "response.completed", "response": response},
    )


def anthropic_message(*content):
    usage = {"input_tokens": 50, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 10, "output_tokens": 20}
    return {"id": "r", "type": "message", "role": "assistant", "model": "m-1", "content": content, "usage": usage}


def anthropic(stream):
    call = {"type": "tool_use", "id": "c1", "name": "scan", "input": CALL["arguments"]}
    if not stream:
        thinking = {"type": "thinking", "thinking": REASONING, "signature": "s"}
        return whole(anthropic_message(thinking, {"type": "text", "text": TEXT}, call))

    def block(index, start, kind, field, *pieces):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for piece in pieces:
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, field: piece}}
        yield {"type": "content_block_stop", "index": index}

    start = anthropic_message()
    return events(
        {"type": "message_start", "message": start | {"usage": start["usage"] | {"output_tokens": 1}}},
        *block(0, {"type": "thinking", "thinking": ""}, "thinking_delta", "thinking", REASONING),
        {"type": "ping"},
        *block(1, {"type": "text", "text": ""}, "text_delta", "text", TEXT[:8], TEXT[8:]),
        *block(2, call | {"input": {}}, "input_json_delta", "partial_json", _ARGUMENTS[:5], _ARGUMENTS[5:]),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 20}},
        {"type": "message_stop"},
    )


def gemini(stream):
    def chunk(*parts, **candidate):
        return {"candidates": [{"content": {"role": "model", "parts": parts}, **candidate}], "modelVersion": "m-1"}

    thought, call = {"text": REASONING, "thought": True}, {"functionCall": {"name": "scan", "args": CALL["arguments"]}}
    counts = {"promptTokenCount": 100, "cachedContentTokenCount": 40, "candidatesTokenCount": 12}
    usage = {"usageMetadata": counts | {"thoughtsTokenCount": 8}}
    if not stream:
        return whole(chunk(thought, {"text": TEXT}, call, finishReason="STOP") | usage)
    texts = chunk({"text": TEXT[:8]}), chunk({"text": TEXT[8:]})
    return events(chunk(thought), *texts, chunk(call, finishReason="STOP") | usage)


def ollama(stream):
    def line(**message):
        return {"model": "m-1", "message": {"role": "assistant", "content": "", **message}, "done": False}

    calls, end = [{"function": CALL}], {"done": True, "prompt_eval_count": 100, "eval_count": 20}
    if not stream:
        return whole(line(thinking=REASONING, content=TEXT, tool_calls=calls) | end)
    texts = line(content=TEXT[:8]), line(content=TEXT[8:])
    return json_lines(line(thinking=REASONING), *texts, line(tool_calls=calls), line() | end)


REPLIES = {"chat": chat, "responses": responses, "anthropic": anthropic, "gemini": gemini, "ollama": ollama}


def requests_in(stream_events):
    """Each model request in a list of events. `start` and `end` are those events' metadata."""
    found = {}
    for event in stream_events:
        if event.type == "model_request_start":
            request = found[event.metadata["request_id"]] = SimpleNamespace(start=event.metadata, agent=event.agent_id)
            vars(request).update(state="running", end=None, error=None, text="", reasoning="", writing=[], cost=None)
        elif event.type.startswith("model_"):
            request, data = found[event.metadata["request_id"]], event.metadata
            if event.type == "model_cost":
                request.cost = data.get("cost_usd")
                continue
            assert request.state == "running"
            if event.type == "model_request_end":
                request.end, request.error = data, event.error
                request.state = "interrupted" if data.get("interrupted") else "error" if event.error else "done"
            elif "writing_call" in data:
                request.writing.append(data["writing_call"])
            elif event.is_reasoning:
                request.reasoning += event.content
            else:
                request.text += event.content
    return list(found.values())


def assert_is_the_whole_reply(request):
    assert (request.state, request.reasoning, request.text) == ("done", REASONING, TEXT)
    assert [{"name": call["name"], "arguments": call["arguments"]} for call in request.end["calls"]] == [CALL]
    assert request.writing == (["scan"] if request.start["stream"] else [])
    assert (request.end["model"], request.end["input_tokens"], request.end["output_tokens"]) == ("m-1", 100, 20)
    assert request.end.get("cached_tokens") == (None if request.start["api"] == "ollama" else 40)
    assert "unreadable" not in request.end
