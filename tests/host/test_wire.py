import io

from hypothesis import given
from hypothesis import strategies as st

from tests.support.events import run_of, usual_events
from toolwatch.host.wire import packed, unpacked

batches = st.lists(usual_events, max_size=10)


@given(batches, batches, st.integers(1, 4))
def test_whole_batches_arrive_though_the_child_died_in_the_next(whole, torn, missing):
    pipe = io.BytesIO(packed(whole) + packed(torn)[:-missing])
    assert run_of(*unpacked(pipe)) == run_of(*whole)
