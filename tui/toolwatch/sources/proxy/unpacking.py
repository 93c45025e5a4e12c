"""Decompressing a copy of a body, to read it. What is forwarded stays as it came."""

import sys
import zlib
from collections.abc import Callable
from importlib import import_module

MAX_BYTES = 128 * 2**20
"""The most that is held of a request's body, and the most that a compressed body may unpack to."""


class Unpacker:
    def __init__(self, content_encoding: str) -> None:
        self._encoding = content_encoding.strip().lower()
        self._unpack: Callable[[bytes, int], bytes] | None = None
        self._room = MAX_BYTES

    def unpack(self, piece: bytes) -> bytes:
        """Raises if the body is damaged, too large, or in an unknown encoding."""
        if self._encoding in ("", "identity") or not piece:
            return piece
        self._unpack = self._unpack or _decompressor(self._encoding, piece)
        unpacked = self._unpack(piece, self._room)
        self._room -= len(unpacked)
        if self._room <= 0:
            raise ValueError(f"it unpacks to more than {MAX_BYTES >> 20} MiB")
        return unpacked


def _decompressor(encoding: str, start: bytes) -> Callable[[bytes, int], bytes]:
    """A function of the next piece, and of the most bytes that it may give."""
    if encoding in ("gzip", "x-gzip"):
        return zlib.decompressobj(zlib.MAX_WBITS | 16).decompress
    if encoding == "deflate":  # Some servers leave out zlib's header.
        return zlib.decompressobj(zlib.MAX_WBITS if start[0] & 0xF == zlib.DEFLATED else -zlib.MAX_WBITS).decompress
    if encoding == "br":
        brotli = import_module("brotli").Decompressor()
        return lambda piece, most: brotli.process(piece, output_buffer_limit=most)
    if encoding == "zstd":
        zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
        frames = [zstd.ZstdDecompressor()]

        def decompress(piece: bytes, most: int) -> bytes:
            unpacked = bytearray()
            while piece and len(unpacked) < most:
                unpacked += frames[0].decompress(piece, most - len(unpacked))
                piece = frames[0].unused_data
                if frames[0].eof:  # A stream may be one frame for each event.
                    frames[0] = zstd.ZstdDecompressor()
            return bytes(unpacked)

        return decompress
    raise ValueError(f"its encoding, {encoding}, is unknown")
