"""A reply of Bedrock's ConverseStream, in its binary frames."""

import json
import struct
import zlib

from tests.support.api_replies import REASONING, TEXT

USAGE = {"inputTokens": 60, "cacheReadInputTokens": 40, "outputTokens": 20, "totalTokens": 120}
USE = {"toolUseId": "c1", "name": "scan"}


def frame(kind, data, message_type="event"):
    fields = {f":{message_type}-type": kind, ":content-type": "application/json", ":message-type": message_type}
    headers = b"".join(
        struct.pack("B", len(name)) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for name, value in fields.items()
    )
    payload = json.dumps(data).encode()
    start = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    start += struct.pack(">I", zlib.crc32(start)) + headers + payload
    return start + struct.pack(">I", zlib.crc32(start))


def delta(index, **delta):
    return frame("contentBlockDelta", {"contentBlockIndex": index, "delta": delta, "p": "abc"})


FRAMES = [
    frame("messageStart", {"role": "assistant"}),
    delta(0, reasoningContent={"text": REASONING}),
    delta(1, text=TEXT[:8]),
    delta(1, text=TEXT[8:]),
    frame("contentBlockStart", {"contentBlockIndex": 2, "start": {"toolUse": USE}}),
    delta(2, toolUse={"input": '{"shelf":'}),
    delta(2, toolUse={"input": '"north"}'}),
    frame("messageStop", {"stopReason": "tool_use"}),
    frame("metadata", {"usage": USAGE, "metrics": {"latencyMs": 1}}),
]
