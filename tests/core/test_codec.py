import json
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from tests.support.events import event_lists, is_clean, progress, run_of, usual_events
from toolwatch.core.codec import decode, encode


@given(event_lists)
def test_any_event_is_one_line_of_ascii(events):
    assert all(line.isascii() and is_clean(line) and "\n" not in line for line in map(encode, events))


@given(st.lists(usual_events, max_size=25))
def test_a_recording_folds_to_the_live_run(events):
    assert run_of(*(decode(json.loads(encode(event))) for event in events)) == run_of(*events)


def test_a_fraction_of_another_number_type_is_written_as_a_number():
    assert json.loads(encode(progress("a", progress=Decimal("0.5"))))["metadata"] == {"progress": 0.5}
