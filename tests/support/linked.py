"""The probe in this process, with no viewer but a list."""

from contextlib import contextmanager

from toolwatch.probe.viewer import viewer
from toolwatch.sources.producer import Producer


@contextmanager
def linked_to(put):
    """Each event that a viewer would get goes to `put`, unmasked."""
    producer = Producer(put)
    try:
        with viewer.linked(producer):
            yield
    finally:
        producer.close()
