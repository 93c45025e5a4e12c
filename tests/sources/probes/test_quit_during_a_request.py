import pytest

from toolwatch.protocol.events import StreamEvent, StreamEventType
from toolwatch.sources.probes.hub import ProbeHub


class Intake(list):
    put = list.append


@pytest.mark.parametrize(
    ("time", "error", "status", "interrupted"),
    [
        (9.0, "ReadError", None, False),
        (11.0, "ReadError", None, True),
        (11.0, None, 502, True),
        (11.0, None, 200, False),
    ],
)
def test_only_a_request_that_fails_after_the_quit_is_interrupted(time, error, status, interrupted):
    hub = ProbeHub(events := Intake())
    hub.quit_at = 10.0
    about = {"request_id": "1", "status": status}
    hub.add(print, 1, "agent").send(StreamEvent(StreamEventType.MODEL_REQUEST_END, time, metadata=about, error=error))
    assert [(event.metadata.get("interrupted", False), event.error) for event in events] == [(interrupted, error)]
