import io
import json

from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import recording
from toolwatch import StreamEvent, StreamEventType
from toolwatch.sources.formats.stream import Stream
from toolwatch.store.encoding import encode_lines

texts = st.text(st.sampled_from('a"\\\n\r\x1b\x7f\x9b\u2028é語😀\ud83d'), max_size=6)
data = st.recursive(
    st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
events = st.builds(
    StreamEvent,
    st.sampled_from([StreamEventType.TOOL_CALL_RESULT, StreamEventType.MODEL_DELTA]),
    timestamp=st.none() | st.floats(0, 1e9),
    content=st.none() | texts,
    tool_call=st.none() | st.fixed_dictionaries({"id": texts, "result": data}),
    metadata=st.none() | st.dictionaries(texts, data, max_size=2),
    error=st.none() | texts,
    is_reasoning=st.booleans(),
    agent_id=st.none() | texts,
    session_id=st.none() | texts,
    run_id=st.none() | texts,
)


@given(st.lists(events, max_size=4))
def test_events_are_lines_of_printable_ascii_and_read_back_as_they_were(written):
    lines = encode_lines(written).decode("ascii").split("\n")
    assert len(lines) == len(written) + 1
    assert all(line.isprintable() for line in lines)
    assert list(Stream(io.BytesIO(recording(written)), "run.jsonl"))[:-1] == written


def test_empty_fields_and_half_written_arguments_are_left_out():
    call = {"id": "a", "name": None, "arguments": '{"password": "hun'}
    line = encode_lines([StreamEvent(StreamEventType.DELTA_TOOL_CALL, None, tool_call=call)])
    assert json.loads(line) == {"type": "delta_tool_call", "tool_call": {"id": "a"}}
