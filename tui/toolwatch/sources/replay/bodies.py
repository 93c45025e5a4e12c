"""A reply's body as it is stored: its bytes as Latin-1 text, with holes for what must not or need not be stored.

| Hole | Is filled with |
|---|---|
| `["variable", NAME, start, end, escaped]` | that part of the value of a variable of the environment |
| `["instructions", only_ascii]` | the instructions of the request, which the Responses API repeats in each reply |
| `["tools", number]` | a list of tools, which it repeats too. The run stores each list once |
"""

import json
import re
import secrets
from collections.abc import Callable, Sequence
from typing import Any

from toolwatch.gate.policy import GatedRequest
from toolwatch.masking.masker import Masker
from toolwatch.sources.model_apis.content import string
from toolwatch.sources.model_apis.framing import Framer
from toolwatch.sources.replay.reply_secrets import ReplySecrets, VariablePart

Body = list[str | list[Any]]

_TOOLS = re.compile(r'"tools":\s*(?=\[\s*\{)')
_NOT_DATA = re.compile(r"^(?!data:).+", re.MULTILINE)


class UnsetVariable(Exception):
    """Its one argument is the variable's name."""


class BodyStorer:
    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        # A hole is first written as these digits plus its index. Digits are valid JSON in a string and outside one.
        self._mark = str(10**19 + secrets.randbelow(10**19))
        self._holes: list[list[Any]] = []
        self._tool_lists: dict[str, int] = {}
        self.new_tool_lists: list[str] = []
        """Those that the latest body was the first to have."""

    def store(self, body: bytes, request: GatedRequest, json_lines: bool) -> Body | None:
        """`None` if the body holds a secret that could not be put back."""
        self._holes, self.new_tool_lists = [], []
        text = body.decode("latin-1")
        if request.api == "responses":
            text = self._without_tools(self._without_instructions(text, request))
        if (cleaned := self._without_secrets(text, json_lines)) is None:
            return None
        pieces = re.split(self._mark + r"(\d{9})", cleaned)
        return [self._holes[int(piece)] if at % 2 else piece for at, piece in enumerate(pieces)]

    def _hole(self, *hole: object) -> str:
        self._holes.append(list(hole))
        return f"{self._mark}{len(self._holes) - 1:09}"

    def _without_instructions(self, text: str, request: GatedRequest) -> str:
        for only_ascii in (False, True):
            for name in ('"instructions":', '"instructions": '):
                if (field := name + _instructions(request, only_ascii)) in text:
                    text = text.replace(field, name + self._hole("instructions", only_ascii))
        return text

    def _without_tools(self, text: str) -> str:
        pieces, done = list[str](), 0
        while found := _TOOLS.search(text, done):
            try:
                end = json.JSONDecoder().raw_decode(text, found.end())[1]
            except ValueError:
                break
            tools = text[found.end() : end]
            if tools not in self._tool_lists:
                if self._without_secrets(document := f'{{"tools":{tools}}}', False) != document:
                    break
                self._tool_lists[tools] = len(self._tool_lists)
                self.new_tool_lists.append(tools)
            pieces += text[done : found.end()], self._hole("tools", self._tool_lists[tools])
            done = end
        return "".join(pieces) + text[done:]

    def _without_secrets(self, text: str, json_lines: bool) -> str | None:
        framer = Framer(json_lines=json_lines)
        sources, documents, others = [], [], []
        for raw in (*framer.feed(text.encode("latin-1")), *framer.rest()):
            try:
                documents.append(json.loads(raw.decode(errors="replace")))
                sources.append(raw.decode("latin-1"))
            except ValueError:
                others.append(raw.decode(errors="replace"))
        if not text.lstrip().startswith(("{", "[")):  # Comments between events, or an error that is not JSON.
            others += dict.fromkeys(_NOT_DATA.findall(text)) if "\0" not in text or not documents else ()
        found = ReplySecrets(documents, self._masker)
        if not found.take_out(lambda part: self._hole("variable", *part)) or self._masker.find("\n".join(others)):
            return None
        if found.changed:
            pieces, done = list[str](), 0
            for number, source in enumerate(sources):
                if (at := text.find(source, done)) < 0 or "\0" in text[done:at]:  # Binary frames have checksums.
                    return None
                pieces += text[done:at], json.dumps(documents[number]) if number in found.changed else source
                done = at + len(source)
            text = "".join(pieces) + text[done:]
        return None if self._masker.find(text, known_only=True) else text


def restore(body: Body, request: GatedRequest, tool_lists: Sequence[str], value_of: Callable[[str], str | None]) -> str:
    """The body as Latin-1 text. Raises `UnsetVariable`."""

    def fill(kind: str, *details: Any) -> str:
        if kind == "tools":
            return tool_lists[int(details[0])]
        if kind == "instructions":
            return _instructions(request, details[0])
        part = VariablePart(*details)
        if not (value := value_of(part.name)):
            raise UnsetVariable(part.name)
        value = json.dumps(value)[1:-1] if part.escaped else value
        return json.dumps(value[part.start : part.end])[1:-1]

    return "".join(piece if isinstance(piece, str) else fill(*piece) for piece in body)


def _instructions(request: GatedRequest, only_ascii: bool) -> str:
    text = json.dumps(string(request.fields.get("instructions")), ensure_ascii=only_ascii)
    return text.encode(errors="replace").decode("latin-1")
