"""pytest. A call or a model request belongs to the test that made it, fixtures included."""

from toolwatch.probe.adapters.hooks import Hooks
from toolwatch.probe.adapters.library import Library
from toolwatch.probe.groups import current_group

LIBRARY = Library("pytest", "pytest", "_pytest", oldest="7.0", lost="Rows do not say which test they belong to.")


def attach(hooks: Hooks) -> None:
    from _pytest import runner

    hooks.on(runner, "call_and_report", before=lambda hooked: hooked.set_variable(current_group, hooked["item"].nodeid))
