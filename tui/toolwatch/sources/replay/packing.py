"""Compressing a run's stored replies. They are much alike, so each is packed with the help of those before it."""

import json
import zlib
from base64 import b64decode, b64encode
from typing import Any

_WINDOW_BYTES = 32 * 1024  # zlib looks no further back.


class Packer:
    """Use one to pack, and another to unpack the same texts in the same order."""

    def __init__(self) -> None:
        self._window = b"{}"

    def pack(self, data: object) -> str:
        text = json.dumps(data, separators=(",", ":")).encode()
        compressor = zlib.compressobj(zdict=self._window)
        self._window = (self._window + text)[-_WINDOW_BYTES:]
        return b64encode(compressor.compress(text) + compressor.flush()).decode()

    def unpack(self, packed: str) -> Any:
        """Raises `ValueError` if the text was changed, or one before it is missing."""
        try:
            text = zlib.decompressobj(zdict=self._window).decompress(b64decode(packed))
        except zlib.error as error:
            raise ValueError(error) from None
        self._window = (self._window + text)[-_WINDOW_BYTES:]
        return json.loads(text)
