"""What an adapter says about the library that it supports."""

import re
import sys
from typing import NamedTuple

INFERRED_ROWS = "Its tool calls are inferred from model requests instead, without their own output or timing."


class Library(NamedTuple):
    name: str
    """As people call it: `LangChain`."""
    distribution: str
    """As pip calls it: `langchain-core`."""
    package: str
    """The module that holds `__version__`: `langchain_core`."""
    oldest: str = ""
    marker_module: str | None = None
    """A module that the library has loaded by the time it is adapted, and that a program's own package of the same
    name has not."""
    lost: str = INFERRED_ROWS
    """A sentence for the notice: what the user goes without when the adapter cannot attach."""

    def is_imported(self) -> bool:
        return self.marker_module is None or self.marker_module in sys.modules

    def is_older_than(self, version: str) -> bool:
        """False where the version is unknown. The hooks then decide whether it is supported."""
        found = self._installed_version() if version else None
        return found is not None and _numbers(found) < _numbers(version)

    def unsupported_notice(self, cause: str | None = None) -> str:
        """`cause` is what went wrong with a version that is not simply too old."""
        version = self._installed_version()
        if version and _numbers(version) < _numbers(self.oldest):
            problem = f"{self.distribution} {version} is too old"
        else:
            problem = f"{self.distribution} {version or 'of unknown version'} differs from those tested ({cause})"
        supported = f" toolwatch works with {self.oldest} and later." if self.oldest else ""
        return f"Cannot watch {self.name}: {problem}.{supported} {self.lost}"

    def _installed_version(self) -> str | None:
        # Not `getattr`: a package that works its version out on demand may print a warning.
        stated = vars(sys.modules[self.package]).get("__version__") if self.package in sys.modules else None
        if isinstance(stated, str) and any(_numbers(stated)):  # Run from a checkout, it may say "0.0.0" or "unknown".
            return stated
        from importlib import metadata  # Slow to import, so a light library without `__version__` states no oldest.

        try:
            return metadata.version(self.distribution)
        except Exception:  # It is not installed as a distribution, or its metadata is broken.
            return None


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
