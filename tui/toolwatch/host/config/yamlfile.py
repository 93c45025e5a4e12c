"""A value in a YAML file that knows its place, so that a wrong one can be pointed at.

Only the values that are asked for are read. The rest may hold any tag or an unset `${NAME}`.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from toolwatch.usage_error import UsageError
from toolwatch.values.text import cut_at_word, one_line

_VARIABLE = re.compile(r"\$\{([^}]*)\}")
_NULL = "tag:yaml.org,2002:null"


@dataclass(frozen=True, repr=False)
class Setting:
    path: Path
    keys: tuple[str, ...]
    line: int
    node: yaml.Node | None

    @staticmethod
    def load(path: Path) -> "Setting":
        try:
            return Setting(path, (), 1, yaml.compose(path.read_bytes(), yaml.SafeLoader))
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from None
        except (yaml.YAMLError, RecursionError) as error:
            raise _not_yaml(path, error) from None

    @property
    def given(self) -> bool:
        return self.node is not None and self.node.tag != _NULL and self.node.value != ""

    @property
    def is_section(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    @property
    def needs_environment(self) -> bool:
        return isinstance(self.node, yaml.ScalarNode) and _VARIABLE.search(self.node.value) is not None

    def entries(self) -> dict[str, "Setting"]:
        """What is under this key, with `<<` merges applied."""
        if not self.given:
            return {}
        if not isinstance(self.node, yaml.MappingNode):
            raise self.error("must hold `key: value` lines")
        try:
            yaml.constructor.SafeConstructor().flatten_mapping(self.node)
        except yaml.YAMLError as error:
            raise _not_yaml(self.path, error) from None
        return {
            key.value: Setting(self.path, (*self.keys, key.value), key.start_mark.line + 1, value)
            for key, value in self.node.value
            if isinstance(key, yaml.ScalarNode)
        }

    def __getitem__(self, key: str) -> "Setting":
        return self.entries().get(key) or Setting(self.path, (*self.keys, key), self.line, None)

    def text(self, pattern: str, allowed: str, *, secret: bool = False) -> str:
        """The value as typed, with `${NAME}` filled in. It must match `pattern`; `allowed` says that in words."""
        if not (self.given and isinstance(self.node, yaml.ScalarNode)):
            raise self.error(f"is {'not a single value' if self.given else 'missing'}; use {allowed}")
        value = _VARIABLE.sub(self._variable, self.node.value).strip()
        if not re.fullmatch(pattern, value, re.IGNORECASE | re.ASCII):
            shown = "not valid" if secret else repr(cut_at_word(self.node.value, 40))
            raise self.error(f"is {shown}; use {allowed}")
        return value

    def error(self, problem: str) -> UsageError:
        return UsageError(one_line(f"{self.path}:{self.line}: {'.'.join(self.keys) or 'the file'} {problem}"))

    def _variable(self, reference: re.Match[str]) -> str:
        if not (value := os.environ.get(reference[1])):
            raise self.error(f"needs the environment variable {reference[1]}, which is not set or is empty")
        return value


def _not_yaml(path: Path, error: Exception) -> UsageError:
    """PyYAML's own message quotes the line, and that may be the token's."""
    if isinstance(error, yaml.reader.ReaderError):
        return UsageError(f"{path}: not valid YAML at position {error.position}: {error.reason}; save it as UTF-8")
    if not (isinstance(error, yaml.MarkedYAMLError) and error.problem_mark):
        return UsageError(f"{path}: not valid YAML: it is nested too deeply")
    problem = error.problem
    if error.context_mark:
        problem = f"{error.context} from line {error.context_mark.line + 1}, {problem}"
    return UsageError(f"{path}:{error.problem_mark.line + 1}: not valid YAML: {problem}")
