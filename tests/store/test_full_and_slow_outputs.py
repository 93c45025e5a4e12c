import os
import sys

import pytest

from tests.support.events import printed
from toolwatch.store.recording import Recorder
from toolwatch.store.spool import Spool

RECORDING = os.path.abspath("tests/end_to_end/version_1.jsonl")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(
    "words",
    [
        ["summary", RECORDING],
        ["summary", "--json", RECORDING],
        ["diff", RECORDING, RECORDING],
        ["runs"],
        ["view", "--ui", "json", RECORDING],
        ["view", "--record", "/dev/full", RECORDING],
    ],
)
def test_output_that_cannot_be_written_is_an_error_with_its_cause(project, words):
    with open("/dev/full", "wb") as full:
        ended = project.piped(*words, stdout=full)
    assert ended.returncode == 2
    assert b"No space left on device" in ended.stderr and b"toolwatch/host" not in ended.stderr


def test_a_spool_takes_far_more_than_its_pipe_and_delivers_it_in_order():
    reader, writer = os.pipe()
    spool, pieces = Spool(writer), [bytes([number]) * 50_000 for number in range(100)]
    with open(reader, "rb") as pipe:
        for _ in range(2):
            for piece in pieces:
                spool.write(piece)
                spool.flush()
            assert pipe.read(100 * 50_000) == b"".join(pieces)
        spool.close()
        assert pipe.read() == b""


def test_a_reader_that_leaves_is_no_failure():
    reader, writer = os.pipe()
    os.close(reader)
    recorder, warnings = Recorder(writer, "a pipe"), []
    recorder.start(warnings.append)
    recorder.add(printed("line"))
    recorder.close()
    assert (recorder.failed, warnings) == (False, [])
