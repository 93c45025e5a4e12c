"""PraisonAI returns most failures as values. They are told by their structure, never by a word in a result."""

from toolwatch.core.text import last_line
from toolwatch.core.values import as_text

_REFUSALS = (
    "Execution of {tool} was blocked by security policy.",
    "Result of {tool} was blocked by security policy.",
    "Tool arguments rejected: ",
    "Tool execution interrupted by user guidance: ",
)


def failure_in(result: object, tool: str) -> str | None:
    """What went wrong, if the result says that something did."""
    match result:
        case str() if result.startswith(tuple(refusal.format(tool=tool) for refusal in _REFUSALS)):
            return result
        case {"error": error} | [{"error": error}] if error:  # The built-in search tools put theirs in a list.
            return as_text(error)
        case {"success": False, "exit_code": status, **rest}:
            complaint = last_line(as_text(rest.get("stderr") or ""))
            return f"exit status {status}: {complaint}" if complaint else f"exit status {status}"
        case {"success": False}:
            return as_text(result)
        case object(success=False, error=error) if type(result).__name__ == "ToolResult":
            return as_text(error or "failed")
    return None


def failure_of(error: BaseException) -> BaseException | str:
    """A `ToolExecutionError` stands in for the tool's own exception, and its traceback shows only PraisonAI."""
    return (type(error).__name__ == "ToolExecutionError" and getattr(error, "message", None)) or error
