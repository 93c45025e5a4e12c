"""A tool as a model is told of it, from its signature and docstring. Pydantic comes with the `openai` package."""

import inspect
import re
from typing import Any

from pydantic import Field, PydanticUserError, ValidationError, create_model

from toolwatch.agent.model import Tool
from toolwatch.usage_error import UsageError

_PREFIX = "given_"  # A parameter may be called `json` or `_x`, which a Pydantic field may not.


class ToolSchema:
    def __init__(self, name: str, tool: Tool) -> None:
        about = inspect.getdoc(tool) or ""
        try:
            self._fields = create_model(name, **_fields_of(tool, about))
            parameters = self._fields.model_json_schema()
        except (NameError, PydanticUserError) as error:
            cause = str(error).partition("\n")[0].partition(". ")[0]
            raise UsageError(f"The parameters of {name} cannot be described to a model: {cause}") from None
        self.json = {"type": "function", "function": {"name": name, "description": about, "parameters": parameters}}

    def typed(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            values = self._fields.model_validate(arguments)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise TypeError("; ".join(faults)) from None
        return arguments | {field.removeprefix(_PREFIX): getattr(values, field) for field in values.model_fields_set}


def _fields_of(tool: Tool, about: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(tool, eval_str=True).parameters.items():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        said = re.search(rf"^\s*(?::param )?{name}(?: \(.*?\))?: (.+)", about, re.MULTILINE)
        described: dict[str, Any] = {"description": said[1]} if said else {}
        kind = Any if parameter.annotation is parameter.empty else parameter.annotation
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[_PREFIX + name] = kind, Field(default, alias=name, **described)
    return fields
