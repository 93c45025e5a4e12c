"""Short ways to write events, and strategies for arbitrary ones."""

from hypothesis import strategies as st

from toolwatch import Run, StreamEvent, fold
from toolwatch import StreamEventType as Type


def start(id, name="scan", at=0.0, parent=None, agent=None, group=None, pid=None, **arguments):
    call = {"id": id, "name": name, "arguments": arguments, "parent_id": parent}
    metadata = {key: value for key, value in {"group": group, "pid": pid}.items() if value is not None}
    return StreamEvent(Type.TOOL_CALL_START, at, tool_call=call, metadata=metadata or None, agent_id=agent)


def progress(id, text=None, at=0.0, **metadata):
    return StreamEvent(Type.TOOL_PROGRESS, at, text, {"id": id}, metadata)


def done(id, result=None, at=0.0):
    return StreamEvent(Type.TOOL_CALL_RESULT, at, tool_call={"id": id, "result": result})


def failed(id, error="boom", at=0.0, **metadata):
    return StreamEvent(Type.ERROR, at, tool_call={"id": id} if id else None, metadata=metadata, error=error)


def said(text, at=0.0, agent=None, **metadata):
    return StreamEvent(Type.DELTA_TEXT, at, text, metadata=metadata, agent_id=agent)


def printed(text, at=0.0, stream="stdout"):
    return StreamEvent(Type.CONSOLE_OUTPUT, at, text, metadata={"stream": stream, "printed": True})


def plan(at=0.0, **statuses):
    todos = [{"id": task, "task": task.replace("_", " "), "status": status} for task, status in statuses.items()]
    return StreamEvent(Type.TODO_UPDATED, at, metadata={"todos": todos})


def asked(id, text, call=None, at=0.0, kind="confirm"):
    return StreamEvent(Type.APPROVAL_REQUEST, at, text, metadata={"approval_id": id, "call_id": call, "kind": kind})


def answered(id, approved, at=0.0):
    return StreamEvent(Type.APPROVAL_RESULT, at, metadata={"approval_id": id, "approved": approved})


def began(title="agent.py", at=0.0):
    return StreamEvent(Type.RUN_START, at, title)


def ended(at=0.0, exit_code=0, **usage):
    return StreamEvent(Type.RUN_END, at, metadata={"exit_code": exit_code, **usage})


def requested(id, model="gpt-5", at=0.0, parent=None, agent=None, **metadata):
    """`metadata` may have `messages`, `previous_id`, `kept`, `system`, `tools`, `group`, `pid` and `stream`."""
    metadata = {"request_id": id, "model": model, "api": "chat", "stream": True, "parent_id": parent, **metadata}
    return StreamEvent(Type.MODEL_REQUEST_START, at, metadata=metadata, agent_id=agent)


def wrote(id, text=None, at=0.0, reasoning=False, **metadata):
    """A piece of a request's reply. With no text, `writing_call="scan"`."""
    return StreamEvent(Type.MODEL_DELTA, at, text, metadata={"request_id": id, **metadata}, is_reasoning=reasoning)


def replied(id, at=0.0, error=None, status=200, **metadata):
    """`metadata` may have `calls`, `input_tokens`, `cached_tokens`, `output_tokens` and `retry_after_s`."""
    metadata = {"request_id": id, "status": status, **metadata}
    return StreamEvent(Type.MODEL_REQUEST_END, at, metadata=metadata, error=error)


def priced(id, cost_usd):
    return StreamEvent(Type.MODEL_COST, None, metadata={"request_id": id, "cost_usd": cost_usd})


def wants(id, name="scan", **arguments):
    """One of a reply's `calls`, which is also a part of the assistant's message."""
    return {"type": "tool_call", "id": id, "name": name, "arguments": arguments}


def message(role, *parts):
    return {"role": role, "parts": [{"type": "text", "text": part} if type(part) is str else part for part in parts]}


def tool_result(id, result, **more):
    """A message with one result. `more` may have `name` and `is_error`."""
    return message("tool", {"type": "tool_result", "id": id, "result": result, **more})


def user_said(text, at=0.0):
    return StreamEvent(Type.USER_MESSAGE, at, text)


def frame(file, line, function, source="", user=True):
    return {"file": file, "line": line, "function": function, "source": source, "user": user}


def stack(id, *frames, at=0.0, unavailable=None):
    metadata = {"unavailable": unavailable} if unavailable else {"frames": list(frames)}
    return StreamEvent(Type.CALL_STACK, at, tool_call={"id": id}, metadata=metadata)


def spawned(id, pid, command, at=0.0):
    return StreamEvent(Type.SUBPROCESS_START, at, tool_call={"id": id}, metadata={"pid": pid, "command": command})


def exited(id, pid, at=0.0):
    return StreamEvent(Type.SUBPROCESS_END, at, tool_call={"id": id}, metadata={"pid": pid})


def run_of(*events):
    return fold(Run(), events)


CODES = ["\x1b]0;title\x07", "\x1b]52;c;aGk=\x1b\\", "\x1b[2J", "\x1b[3;4H", "\x9b2J", "\x9d0;t\x9c", "\x00", "\x07"]
CODES += [
    "\x1b",
    "\x1b[",
    "\x1b[31m",
    "\x1b[0m",
    "\r",
    "\b",
    "\n",
    "\t",
    "\ud800",
    "\u202e",
    "[/]",
    "[bold]",
    "語",
    " — ",
]
texts = st.lists(st.sampled_from(CODES) | st.text(max_size=6), max_size=6).map("".join)
_scalars = st.none() | st.booleans() | st.integers() | st.floats() | texts | st.binary(max_size=4)
values = st.recursive(
    _scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2), max_leaves=4
)
_ids = st.sampled_from(["a", "b", "c", "d"])
_times = st.floats(0, 100)
_statuses = st.sampled_from(["pending", "in_progress", "completed"])

usual_events = st.one_of(
    st.builds(start, _ids, texts, _times, st.none() | _ids, st.none() | texts, path=values),
    st.builds(progress, _ids, st.none() | texts, _times, progress=_scalars),
    st.builds(done, _ids, values, _times),
    st.builds(failed, st.none() | _ids, texts, _times, traceback=texts),
    st.builds(said, texts, _times),
    st.builds(printed, texts, _times),
    st.builds(plan, _times, read=_statuses, write=_statuses),
    st.builds(asked, st.just("q"), texts, _ids, _times),
    st.builds(answered, st.just("q"), st.booleans(), _times),
    st.builds(ended, _times),
    st.builds(began, texts, _times),
    st.builds(stack, _ids, st.builds(frame, texts, st.integers(), texts, texts), at=_times),
    st.builds(spawned, _ids, st.just(7), texts, _times),
)
_requests = st.sampled_from(["r1", "r2", "r3"])
_wanted = st.lists(st.builds(wants, st.none() | _ids), max_size=2)
_sent = st.lists(
    st.builds(tool_result, st.none() | _ids, values) | st.builds(message, st.just("user"), texts), max_size=2
)
model_events = st.one_of(
    st.builds(requested, _requests, texts, _times, st.none() | _ids, messages=_sent, previous_id=_requests),
    st.builds(wrote, _requests, texts, _times, st.booleans()),
    st.builds(replied, _requests, _times, st.none() | texts, calls=_wanted, input_tokens=_scalars),
    st.builds(priced, _requests, _scalars),
)
_KEYS = "id name arguments result parent_id progress stream todos approval_id call_id count exit_code interrupted"
_KEYS += " request_id messages calls tools frames status kept pid group"
_payloads = st.dictionaries(st.sampled_from(_KEYS.split()), _ids | values, max_size=4) | values
wild_events = st.builds(
    StreamEvent,
    st.sampled_from(Type) | texts,
    _times | _scalars,
    values,
    _payloads,
    _payloads,
    values,
    st.booleans(),
    values,
)
event_lists = st.lists(usual_events | model_events | wild_events, max_size=25)


def is_clean(text):
    """Nothing in it but line breaks can move, ring or confuse a terminal."""
    return not any(
        (char < " " and char != "\n") or "\x7f" <= char <= "\x9f" or "\ud800" <= char <= "\udfff" for char in text
    )
