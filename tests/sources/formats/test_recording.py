import io
import json
from datetime import UTC, datetime

import pytest

from tests.support.events import began, done, ended, failed, progress, replied, requested, start, wrote
from tests.support.files import recording
from tests.support.streams import Follower, json_lines, requests, run_in, states, tools
from toolwatch.core.analysis.timing import wall_time
from toolwatch.sources.formats.stream import Stream


def whole(at):
    calls = [start("a", at=at), start("b", at=at + 1, parent="a"), failed("b", at=at + 2), done("a", at=at + 3)]
    return recording([began(at=at), requested("r", at=at), replied("r", at=at), *calls, ended(at + 4)])


def without_lines(data, count):
    return b"".join(data.splitlines(True)[count:])


@pytest.mark.parametrize("later", [5000.0, 1.0], ids=["later", "after a reboot"])
@pytest.mark.parametrize("lost", [0, 1], ids=["with its header", "without"])
def test_two_recordings_in_one_file_keep_every_call(later, lost):
    run = run_in(whole(100.0) + without_lines(whole(later), lost))
    assert [(call.id, call.parent, call.state, call.duration) for call in tools(run)] == [
        ("a", None, "done", 3),
        ("b", "a", "error", 1),
        ("2/a", None, "done", 3),
        ("2/b", "2/a", "error", 1),
    ]
    assert (run.requests, wall_time(run, None), run.cut_short) == (2, 8, False)


@pytest.mark.parametrize("half_line", [b"", b'{"type":"tool_pro'])
def test_a_first_recording_that_was_cut_short_has_its_own_end(half_line):
    run = run_in(recording([began(), start("a"), progress("a", "one", 2.0)]) + half_line + whole(100.0))
    assert states(run) == {"a": "interrupted", "2/a": "done", "2/b": "error"}
    assert (run.calls["a"].duration, run.cut_short) == (2, False)


def test_a_recording_that_lost_its_first_lines_keeps_its_calls_and_says_so():
    flood = [progress("a", "line", 1.0)] * 300
    rest = [failed("c", at=1.0), *flood, wrote("r", "Hi", 1.0), replied("r", 2.0), failed("a", at=2.0)]
    run = run_in(recording([*rest, start("b", at=3.0), done("b", at=4.0), ended(4.0)])[80:])
    assert [(call.id, call.state, call.duration) for call in tools(run)] == [("a", "error", None), ("b", "done", 1)]
    assert (len(run.calls["a"].output), requests(run)[0].request.text) == (300, "Hi")
    assert "The beginning of the recording is missing" in run.notices[0]
    assert states(run_in(without_lines(recording(rest[:1]), 1))) == {"c": "error"}


def test_numbers_in_quotes_are_read():
    def quoted(value):
        if isinstance(value, dict):
            return {key: quoted(item) for key, item in value.items()}
        return str(value) if type(value) in (int, float) else value

    data = recording([began(), start("a"), progress("a", progress=0.5), done("a", at=2.5), ended(3.0, 2, cost_usd=0.5)])
    assert run_in(json_lines(*(quoted(json.loads(line)) for line in data.splitlines()))) == run_in(data)


def test_a_time_that_is_no_number_is_unknown_with_a_warning():
    run = run_in(recording([began(), start("a", at="soon"), done("a"), ended()]))
    assert (run.calls["a"].duration, len(run.notices)) == (None, 1)


def test_following_ends_with_the_last_run_and_waits_for_the_rest_of_a_line(tmp_path):
    path, data = tmp_path / "log", whole(0.0) * 2
    path.write_bytes(data[:-20])
    follower = Follower(path)
    assert (follower.catch_up().total, follower.ended) == (4, False)
    with path.open("ab") as file:
        file.write(data[-20:])
    assert (follower.catch_up().over, follower.ended) == (True, True)
    assert follower.run == run_in(path)


def test_the_headers_date_stands_in_where_a_run_does_not_say_when_it_began():
    first = next(iter(Stream(io.BytesIO(recording([began()])), "run.jsonl")))
    assert first.metadata == {"unix_time": datetime(2026, 1, 1, tzinfo=UTC).timestamp()}
