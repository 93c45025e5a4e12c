"""An agent's own callbacks get no secret of a call's, since they often write to a log or a chat."""

import os

from toolwatch.masking.masker import Masker
from toolwatch.protocol.events import StreamEvent, StreamEventEmitter


class MaskingEmitter(StreamEventEmitter):
    """Masks each event, and hands it to another emitter."""

    def __init__(self, target: StreamEventEmitter) -> None:
        super().__init__()
        self._target = target
        self._masker = Masker(os.environ)

    @property
    def has_callbacks(self) -> bool:
        return self._target.has_callbacks

    def emit(self, event: StreamEvent) -> None:
        if self.has_callbacks:
            self._target.emit(self._masker.mask_whole(event))
