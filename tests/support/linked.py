"""The probe in this process, with no viewer but a function."""

import os
from contextlib import contextmanager
from functools import partial

from toolwatch.probe.boot import attaching
from toolwatch.probe.boot.watched_modules import LISTENERS
from toolwatch.probe.calls import across_threads
from toolwatch.probe.calls.ids import ids
from toolwatch.probe.hooking.imports import after_import
from toolwatch.probe.hooking.patches import Patches
from toolwatch.probe.link.controls import obey
from toolwatch.probe.link.viewer import viewer
from toolwatch.sources.probes.hub import ProbeHub


class _Intake:
    def __init__(self, put):
        self.put = put

    def learn_secret(self, secret):
        pass


@contextmanager
def linked_to(put, *, has_keyboard=False):
    """Each event that a viewer would get goes to `put`, unchecked and unmasked. Output is not tapped."""
    hub, before = ProbeHub(_Intake(put)), (viewer.link, viewer.has_keyboard)
    ids.reset()
    viewer.link, viewer.has_keyboard = hub.add(obey, os.getpid(), "test"), has_keyboard
    try:
        with Patches() as patches:
            across_threads.attach(patches)
            yield
    finally:
        viewer.link, viewer.has_keyboard = before
        hub.close()


@contextmanager
def listeners_attached():
    """Listen to every library that is imported now or within the block."""
    with Patches() as patches, after_import({name: partial(attaching.attach, name, patches) for name in LISTENERS}):
        yield
