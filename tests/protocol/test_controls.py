import os
import socket

from toolwatch.protocol.controls import Answer, CaughtUp, StackRequest, decode_control
from toolwatch.protocol.journal import JournalReader, new_memory
from toolwatch.sources.probes.connection import ProbeConnection


def test_a_probe_that_reads_slowly_or_connects_again_gets_every_message_whole():
    memory = new_memory()
    connection = ProbeConnection(JournalReader(memory))
    os.close(memory)
    messages = [
        Answer("long", "é\n\ud800" * 200_000),
        *map(CaughtUp, range(5_000)),
        StackRequest("a b"),
        Answer("", None),
    ]
    closed, current = socket.socketpair(), socket.socketpair()
    with closed[0], closed[1], current[0], current[1]:
        for end in (closed[0], current[0], current[1]):
            end.setblocking(False)
        connection.use_socket(closed[0])
        for message in messages:
            connection.control(message)
        connection.use_socket(current[0])
        received, lines = [], 0
        while lines < len(messages):
            connection.send_controls()
            received.append(current[1].recv(1_000))
            lines += received[-1].count(b"\n")
    decoded = map(decode_control, b"".join(received).splitlines())
    assert [(type(it), vars(it)) for it in decoded] == [(type(it), vars(it)) for it in messages]
    assert not connection.has_work
