"""Acting on a message from the viewer."""

from __future__ import annotations

import sys

from toolwatch.probe.link import own_threads
from toolwatch.probe.link.gate import gate
from toolwatch.probe.link.questions import questions
from toolwatch.protocol.controls import Answer, Control, StackRequest, Verdict


def obey(message: Control) -> None:
    """It returns at once, so that neither the next message nor the viewer has to wait."""
    if isinstance(message, Answer):
        questions.answer(message.key, message.text)
    elif isinstance(message, Verdict):
        gate.answer(message.exchange, message)
    elif isinstance(message, StackRequest):
        own_threads.start(lambda: _report_stack(message.call_id))


def _report_stack(call_id: str) -> None:
    try:
        sys.modules["toolwatch.probe.calls.tool_call"].report_stack(call_id)  # It is loaded, or there would be no call.
    except Exception:  # Nothing that goes wrong here may show on the program's standard error.
        return
