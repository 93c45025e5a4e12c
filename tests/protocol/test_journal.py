import mmap
import os

import pytest

from toolwatch.protocol import journal
from toolwatch.protocol.journal import LAP_BYTES, JournalReader, JournalWriter, new_memory


@pytest.fixture
def memory():
    fd = new_memory()
    yield fd
    os.close(fd)


def writer_and_reader(memory, *, reads_before_it_is_full):
    """The reader takes its turn whenever the writer waits."""
    reader, read = JournalReader(memory), []

    def wait(is_full, earlier_waits):
        if takes_turn := is_full or reads_before_it_is_full:
            read.extend(reader.read()[0])
        return takes_turn

    return JournalWriter(memory, wait), lambda: read + reader.read()[0]


def test_reports_of_any_size_go_round_in_little_memory_and_leave_no_trace(memory):
    writer, read = writer_and_reader(memory, reads_before_it_is_full=True)
    reports = [(("report", n % 300), n / 7, n, b"\n\0" * (2**21 if n == 77 else n % 50)) for n in range(20_000)]
    for report in reports:
        writer.write(*report)
    assert read() == reports
    assert not os.pread(memory, 4 * LAP_BYTES, 0).strip(b"\0")


def test_a_full_journal_waits_and_drops_nothing(monkeypatch):
    monkeypatch.setattr(journal, "_SIZE", 2 * LAP_BYTES)
    memory = new_memory()
    writer, read = writer_and_reader(memory, reads_before_it_is_full=False)
    os.close(memory)
    reports = [(("report",), 0.0, n, b"x" * (n % 300)) for n in range(10_000)]
    for report in reports:
        writer.write(*report)
    assert read() == reports


def test_a_report_is_not_read_until_all_of_it_is_there(memory):
    writer, reader = JournalWriter(memory, lambda *_: False), JournalReader(memory)
    first, second = (("a",), 1.0, 0.0, b"first"), (("a",), 2.0, 0.0, b"second")
    writer.write(*first)
    writer.write(*second)
    with mmap.mmap(memory, 0) as raw:
        at = raw.find(b"second")
        raw[at] = 0
        assert reader.read()[0] == [first]
        raw[at] = ord("s")
    assert reader.read()[0] == [second]
