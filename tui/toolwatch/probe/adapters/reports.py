"""What several adapters have to say about a call."""

from typing import Any

from toolwatch.probe.calls import ToolCall, current_call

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


def text_of(content: Any) -> Any:
    """The text of content blocks, where text is all they hold. Anything else stays as it is."""
    blocks = content if isinstance(content, list) else [content]
    if blocks and all(isinstance(block, dict) and block.get("type") == "text" and "text" in block for block in blocks):
        return "\n".join(str(block["text"]) for block in blocks)
    return content
