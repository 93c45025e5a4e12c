from toolwatch import Run, StreamEvent, StreamEventType, fold

SECRET = "hX7f9Qz2LmP4vT8w"


def test_secrets_do_not_make_the_run_depend_on_the_batches():
    call = {"id": "a", "name": "login"}
    lines = [f"using {SECRET}", "key sk-ant-api03-", "Zq81LmX0pQ7rT2vW9yB4nK6", "done"]
    events = [
        StreamEvent(StreamEventType.TOOL_CALL_START, tool_call=call | {"arguments": {"password": SECRET}}),
        *(StreamEvent(StreamEventType.TOOL_PROGRESS, content=line, tool_call=call) for line in lines),
    ]
    whole = fold(Run(), events)
    assert SECRET not in str(whole.calls["a"].arguments)
    for at in range(1, len(events)):
        assert fold(fold(Run(), events[:at]), events[at:]) == whole
