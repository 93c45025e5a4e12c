"""Lines of a Claude Code transcript. `at` is seconds past noon."""

from itertools import count

from tests.support.streams import clock

_numbers = count()


def line(kind, at, agent=None, **fields):
    common = {
        "uuid": f"u{next(_numbers)}",
        "parentUuid": None,
        "sessionId": "s",
        "cwd": "/work",
        "timestamp": clock(at),
    }
    return {"type": kind, "isSidechain": bool(agent), **common, **({"agentId": agent} if agent else {}), **fields}


def user(content, at, **fields):
    return line("user", at, message={"role": "user", "content": content}, **fields)


def reply(block, at, id=None, usage=None, model="claude-big", **fields):
    message = {"id": id or f"m{next(_numbers)}", "model": model, "content": [block], "stop_reason": None}
    return line(
        "assistant", at, message=message | {"usage": usage or {"input_tokens": 10, "output_tokens": 1}}, **fields
    )


def says(text, at, **fields):
    return reply({"type": "text", "text": text}, at, **fields)


def thinks(text, at, **fields):
    return reply({"type": "thinking", "thinking": text}, at, **fields)


def uses(key, at, name="Read", arguments=None, **fields):
    return reply({"type": "tool_use", "id": key, "name": name, "input": arguments or {}}, at, **fields)


def returns(key, at, content="ok", details=None, failed=False, **fields):
    block = {"type": "tool_result", "tool_use_id": key, "content": content, "is_error": failed}
    return user([block], at, toolUseResult=details, **fields)


def progress(call, at, **data):
    return line("progress", at, parentToolUseID=call, toolUseID=f"progress-{at}", data=data)


def notification(status, task="t", call=None, summary="it ended"):
    named = f"<tool-use-id>{call}</tool-use-id>\n" if call else ""
    fields = f"<task-id>{task}</task-id>\n{named}<status>{status}</status>\n<summary>{summary}</summary>"
    return f"<task-notification>\n{fields}\n</task-notification>"


def queued(text, at):
    return {"type": "queue-operation", "operation": "enqueue", "timestamp": clock(at), "content": text}
