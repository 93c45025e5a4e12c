"""Cutting a reply's body into its JSON documents: server-sent events, JSON Lines, Bedrock's frames, or one document."""

from typing import Literal

from toolwatch.protocol import aws_frames

MAX_DOCUMENT_BYTES = 64 * 2**20


class TooLarge(Exception):
    pass


class Framer:
    """The format is told by the body's first character, since servers and proxies mislabel their streams.

    With `json_lines`, a body that starts as JSON has a document on each line. With `whole`, it is one document,
    whatever it starts with.
    """

    def __init__(self, *, json_lines: bool = False, whole: bool = False) -> None:
        self._json_lines = json_lines
        self._format: Literal["events", "lines", "frames", "whole"] | None = "whole" if whole else None
        self._unsplit = bytearray()
        self._event = bytearray()
        self._after_cr = False

    @property
    def is_stream(self) -> bool:
        return self._format in ("events", "lines", "frames")

    def feed(self, chunk: bytes) -> list[bytes]:
        """The documents that this chunk completes."""
        if self._format is None and chunk.startswith(aws_frames.FIRST_BYTE):
            self._format = "frames"
        if self._format is None:
            # Some servers send white space to keep the connection alive while the model works.
            if not (chunk := chunk.lstrip(b" \t\r\n\xef\xbb\xbf")):
                return []
            is_json = chunk.startswith((b"{", b"["))
            self._format = "events" if not is_json else "lines" if self._json_lines else "whole"
        if self._format == "events" and chunk:  # A line ends in CR, LF or both, and a chunk can end between the two.
            rest_of_line_end = b"\n" if self._after_cr else b""
            self._after_cr = chunk.endswith(b"\r")
            chunk = chunk.removeprefix(rest_of_line_end).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self._unsplit += chunk
        if len(self._unsplit) + len(self._event) > MAX_DOCUMENT_BYTES:
            raise TooLarge
        if self._format == "frames":
            return aws_frames.take_documents(self._unsplit)
        if self._format == "whole" or b"\n" not in chunk:
            return []
        *lines, self._unsplit = self._unsplit.split(b"\n")
        if self._format == "lines":
            return [bytes(line) for line in lines if line.strip()]
        documents = []
        for line in lines:
            if line.startswith(b"data:"):
                self._event += line[5:] + b"\n"
            elif not line.strip():
                if document := self._event.strip():
                    documents.append(bytes(document))
                self._event = bytearray()
        return documents

    def rest(self) -> list[bytes]:
        """What is left at the end of the body. It may be a document that was cut short."""
        if self._format == "frames":
            return []
        if self.is_stream:
            return self.feed(b"\n\n")
        return [bytes(self._unsplit)] if self._unsplit else []
