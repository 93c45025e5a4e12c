"""The binary frames in which Amazon Bedrock streams a reply, as the JSON documents that they stand for.

A frame is its length, its headers' length and a checksum, then the headers, a JSON payload and another checksum.
"""

import json
import re
from binascii import a2b_base64

FIRST_BYTE = b"\0"
"""A frame's length takes four bytes and is under 16 MiB. No reply in text starts so."""

_PRELUDE_BYTES, _CHECKSUM_BYTES = 12, 4
# A header whose value is a short text: its name, the type 7, and the value's length in two bytes.
_KIND = re.compile(rb":(event-type|exception-type|error-code)\x07\0(.)", re.DOTALL)


def take_documents(unsplit: bytearray) -> list[bytes]:
    """Remove the whole frames from the start of `unsplit`, and return a document for each."""
    documents = []
    while len(unsplit) >= (length := max(int.from_bytes(unsplit[:4]), _PRELUDE_BYTES + _CHECKSUM_BYTES)):
        headers_end = _PRELUDE_BYTES + int.from_bytes(unsplit[4:8])
        frame = bytes(unsplit[: length - _CHECKSUM_BYTES])
        del unsplit[:length]
        try:
            documents.append(_document(frame[_PRELUDE_BYTES:headers_end], frame[headers_end:]))
        except (ValueError, LookupError, TypeError, RecursionError):
            documents.append(frame)  # It is no JSON, so its reader finds it unreadable.
    return documents


def _document(headers: bytes, payload: bytes) -> bytes:
    """An event of Converse becomes `{its type: its payload}`. One of InvokeModel wraps the model's own event."""
    if not (found := _KIND.search(headers)):
        raise ValueError("the frame does not say what it is")
    kind, data = headers[found.end() : found.end() + ord(found[2])].decode(), json.loads(payload or b"{}")
    if found[1] != b"event-type":
        return json.dumps({"error": data or kind}).encode()
    return a2b_base64(data["bytes"]) if kind == "chunk" else json.dumps({kind: data}).encode()
