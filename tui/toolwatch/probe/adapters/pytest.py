"""pytest. A call or a model request belongs to the test that made it, fixtures included."""

from toolwatch.probe.calls.groups import current_group
from toolwatch.probe.hooking.hooks import Hooks
from toolwatch.probe.hooking.invocation import Invocation
from toolwatch.probe.hooking.library import Library
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.protocol.payloads import GroupEndMetadata

LIBRARY = Library("pytest", "pytest", "_pytest", oldest="7.0", lost="Rows do not say which test they belong to.")


def attach(hooks: Hooks) -> None:
    from _pytest import runner

    hooks.on(runner, "call_and_report", before=_enter_test, after=_report_outcome)


def _enter_test(hooked: Invocation) -> None:
    hooked.set_variable(current_group, hooked["item"].nodeid)


def _report_outcome(hooked: Invocation) -> None:
    """This runs after a test's setup, its call and its teardown. Only the call can make it pass."""
    report = hooked.result
    if report is None or (report.passed and report.when != "call"):
        return
    error = None
    if report.failed:
        crash = getattr(report.longrepr, "reprcrash", None)
        error = (crash.message if crash else str(report.longrepr)).strip().partition("\n")[0]
    metadata = GroupEndMetadata(group=hooked["item"].nodeid, kind="test", outcome=report.outcome)
    viewer.send(StreamEvent(StreamEventType.GROUP_END, metadata=metadata, error=error))
