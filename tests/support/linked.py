"""The probe in this process, with no viewer but a function."""

import os
from contextlib import contextmanager

from toolwatch.probe import threads
from toolwatch.probe.ids import ids
from toolwatch.probe.patches import Patches
from toolwatch.probe.viewer import viewer
from toolwatch.sources.program.producers import Producers
from toolwatch.sources.worker import OwnProbe


class _Intake:
    def __init__(self, put):
        self.put = put

    def learn_secret(self, secret):
        pass


@contextmanager
def linked_to(put, *, has_keyboard=False):
    """Each event that a viewer would get goes to `put`, unchecked and unmasked. Output is not tapped."""
    producers, before = Producers(_Intake(put)), (viewer.link, viewer.has_keyboard)
    ids.reset()
    viewer.link, viewer.has_keyboard = producers.add(OwnProbe(), os.getpid(), "test"), has_keyboard
    try:
        with Patches() as patches:
            threads.attach(patches)
            yield
    finally:
        viewer.link, viewer.has_keyboard = before
        producers.close()
