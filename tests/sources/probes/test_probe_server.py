"""A real process with a probe, and the viewer's side of its link without a view."""

import os
import queue
import socket
import subprocess
import sys
import tempfile

from toolwatch.protocol import environment
from toolwatch.protocol.controls import Answer
from toolwatch.protocol.events import StreamEventType
from toolwatch.sources.probes.hub import ProbeHub
from toolwatch.sources.probes.probe_server import ProbeServer

ASKS = """
from toolwatch.probe.link.questions import questions
answer = questions.ask("Paste it")
print(len(answer), set(answer.split()))
"""


class Intake:
    def __init__(self):
        self.events = queue.Queue()
        self.put = self.events.put

    def learn_environment(self, variables):
        pass


def test_an_answer_of_500_kb_reaches_the_program_whole():
    intake = Intake()
    hub = ProbeHub(intake)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(os.path.join(folder, environment.SOCKET_NAME))
        listener.listen()
        server = ProbeServer(listener, hub)
        hub.receiver.start()
        variables = {environment.FOLDER: folder, "PYTHONPATH": environment.BOOT_FOLDER}
        program = subprocess.Popen([sys.executable, "-c", ASKS], env=variables, stdout=subprocess.PIPE)
        try:
            question = intake.events.get(timeout=60)
            assert question.type is StreamEventType.APPROVAL_REQUEST
            hub.control(Answer(question.metadata["approval_id"], "word\n" * 100_000))
            assert program.communicate(timeout=60)[0] == b"500000 {'word'}\n"
        finally:
            program.kill()
            server.close()
            hub.receiver.close()
