"""The tools that a request offers, and whether a function is one of them."""

import inspect
import json
import re
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any, NamedTuple

from toolwatch.probe.calls.stacks import is_users
from toolwatch.probe.turns.asked import Asked

_TOOL_LIST = re.compile(r'"(?:tools|functions)"\s*:\s*(?=\[)')  # Inside a JSON string the quotes would be escaped.
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema")
_decode = json.JSONDecoder().raw_decode


class Offer(NamedTuple):
    name: str
    parameters: frozenset[str]
    description: str

    def may_be(self, code: CodeType) -> bool:
        """Whether a function of this tool's name can take its parameters."""
        is_function = code.co_flags & inspect.CO_OPTIMIZED
        return bool(is_function and (code.co_flags & inspect.CO_VARKEYWORDS or self.parameters <= _parameters(code)))

    def arguments_in(self, frame: FrameType, asked: Asked) -> dict[str, Any] | None:
        """The arguments of a function that is starting, or `None` if this is not the call that was asked for.

        A framework may convert an argument or add one of its own. But a text or a number that differs rules it out.
        """
        code, variables = frame.f_code, frame.f_locals
        given = {name: variables[name] for name in _parameters(code)}
        if code.co_flags & inspect.CO_VARKEYWORDS:
            given |= variables[code.co_varnames[len(given) + bool(code.co_flags & inspect.CO_VARARGS)]]
        wanted = dict.fromkeys(self.parameters & given.keys()) if asked.arguments is None else asked.arguments
        names = [name for name in wanted if name in self.parameters]
        if any(name not in given or _differ(wanted[name], given[name]) for name in names):
            return None
        if not self.parameters & given.keys() and not self._is_known_without_parameters(frame, given):
            return None
        return {name: given[name] for name in wanted if name in given}

    def _is_known_without_parameters(self, frame: FrameType, given: dict[str, Any]) -> bool:
        """Libraries are full of functions such as `close()`, so there the docstring must be the tool's description."""
        docstring = next(iter(frame.f_code.co_consts), None)
        if self.description and isinstance(docstring, str) and docstring.strip().startswith(self.description):
            return True
        return is_users(frame) and given.keys() <= {"self", "cls"}


def names_of(code: CodeType) -> tuple[str, str]:
    """What a function may be called as a tool: `Memory.get` is `get` or `Memory_get`."""
    return code.co_name, "_".join(code.co_qualname.rsplit(".", 2)[-2:])


def offers_in(request: bytes) -> Iterator[Offer]:
    """Only the lists of tools are parsed, however long the conversation is."""
    text, end = request.decode(errors="replace"), 0
    while found := _TOOL_LIST.search(text, end):
        try:
            tools, end = _decode(text, found.end())
        except (ValueError, RecursionError):
            return
        yield from _offers(tools)


def _offers(value: object) -> Iterator[Offer]:
    """Each API wraps its tools in other objects and lists."""
    if isinstance(value, dict) and isinstance(value.get("name"), str) and "tools" not in value:
        schema: dict[str, Any] = next((value[key] for key in _SCHEMA_KEYS if isinstance(value.get(key), dict)), {})
        schema = schema["json"] if isinstance(schema.get("json"), dict) else schema
        properties = schema.get("properties")
        description = str(value.get("description") or "").strip().partition("\n")[0]
        yield Offer(value["name"], frozenset(properties if isinstance(properties, dict) else ()), description)
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _offers(inner)


def _parameters(code: CodeType) -> set[str]:
    return set(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])


def _differ(wanted: object, given: object) -> bool:
    return type(wanted) is type(given) and type(wanted) in (str, int, float, bool) and wanted != given
