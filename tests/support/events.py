"""Short ways to write events, and strategies for arbitrary ones."""

from hypothesis import strategies as st

from toolwatch import Run, StreamEvent, fold
from toolwatch import StreamEventType as Type


def start(id, name="scan", at=0.0, parent=None, agent=None, **arguments):
    call = {"id": id, "name": name, "arguments": arguments, "parent_id": parent}
    return StreamEvent(Type.TOOL_CALL_START, at, tool_call=call, agent_id=agent)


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
)
_KEYS = "id name arguments result parent_id progress stream todos approval_id call_id count exit_code interrupted"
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
event_lists = st.lists(usual_events | wild_events, max_size=25)


def is_clean(text):
    """Nothing in it but line breaks can move, ring or confuse a terminal."""
    return not any(
        (char < " " and char != "\n") or "\x7f" <= char <= "\x9f" or "\ud800" <= char <= "\udfff" for char in text
    )
