"""What several adapters have to say about a call."""

from typing import Any

from toolwatch.probe.calls.tool_call import ToolCall, current_call
from toolwatch.probe.hooking.invocation import innermost
from toolwatch.values.json_data import as_text

FOR_APPROVAL = "waiting for approval"


def pause(call: ToolCall, reason: str) -> None:
    call.interrupt(f"paused: {reason}")


def refuse(call: ToolCall, error: BaseException | str) -> None:
    """Report a call that failed before its tool could run."""
    call.start()
    call.fail(error)


def fail_current(error: BaseException | str, name: str | None = None) -> None:
    """Fail the current call, if it has that name: its framework is about to hand the error on as a result."""
    if (call := current_call()) and name in (None, call.name):
        call.fail(error)


def note_attempt(failure: BaseException | str | None) -> None:
    """Record how an attempt at the innermost call went. Its framework may try again, and the last attempt counts."""
    if hooked := innermost.get():
        hooked.failure = failure


def show_update(update: object, label: str | None = None) -> None:
    """Show what a tool sent through its framework's own channel, as a line on the current call."""
    if call := current_call():
        call.show(f"{label}: {as_text(update)}" if label else as_text(update), _fraction_in(update))


def _fraction_in(update: object) -> float | None:
    """No framework gives progress a shape, so only the unmistakable ones move the bar."""
    match update:
        case {"total": int() | float() as total, **rest} if total > 0:
            counts = (rest.get(name) for name in ("done", "completed", "current", "progress"))
            return next((count / total for count in counts if isinstance(count, int | float)), None)
        case {"progress": float() as fraction} if 0 <= fraction <= 1:
            return fraction
    return None


def text_of(content: Any) -> Any:
    """The text of content blocks, where text is all they hold. Anything else stays as it is."""
    if not isinstance(content, (list, dict)):
        return content
    blocks = content if isinstance(content, list) else [content]
    if blocks and all(isinstance(block, dict) and block.get("type") == "text" and "text" in block for block in blocks):
        return "\n".join(str(block["text"]) for block in blocks)
    return content
