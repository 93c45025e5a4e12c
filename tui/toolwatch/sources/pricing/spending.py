"""What a request counts against the limits of a run. Where a reply gives no usage, that is an estimate."""

import re
from dataclasses import replace

from toolwatch.sources.pricing.usage import BilledUsage

_CHARS_A_TOKEN = 4
_ENCODED_MEDIA = re.compile(rb'(?:base64,|"(?:data|bytes)": ?"|"images": ?\[")[A-Za-z0-9+/=_-]{6000,}')
_ONE_PICTURE = b" " * 6000


def with_estimates(usage: BilledUsage, body: bytes, written_chars: int) -> BilledUsage:
    """`usage` itself if it has both counts. Otherwise the sizes of the request and of the reply stand in."""
    given, written = usage.input_tokens, usage.output_tokens
    if given and written is not None:  # No request has 0 tokens, but some servers say so.
        return usage
    if not given:
        given = len(_ENCODED_MEDIA.sub(_ONE_PICTURE, body)) // _CHARS_A_TOKEN + 1
    return replace(usage, input_tokens=given, output_tokens=written or written_chars // _CHARS_A_TOKEN)
