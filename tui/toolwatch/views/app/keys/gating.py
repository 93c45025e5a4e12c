"""Pausing and stepping a live run, and answering the gate's questions about a limit or a miss."""

from typing import Literal

from toolwatch.core.model.gate import REPLAY_MISS
from toolwatch.protocol.controls import DecideMiss, LetOneThrough, RaiseLimit, StopRun
from toolwatch.views.app.frame import Frame
from toolwatch.views.app.keys.border_keys import GO_LIVE, RAISE_LIMIT, STOP_RUN, USE_RECORDED
from toolwatch.views.app.keys.key import HelpSection, Key
from toolwatch.views.app.watch_app import AppPart


def _paused(frame: Frame) -> bool:
    return frame.live and frame.paused


def _can_go_on(frame: Frame) -> bool:
    return not (frame.run.gate.asking or frame.run.gate.stopped_by)


class Gating(AppPart):
    """It is listed before `Quitting`, because at a question `q` stops the run and leaves the viewer open."""

    HELP_SECTION = HelpSection.PROGRAM
    KEYS = (
        Key({"p": "pause(False)"}, hint="go on", when=_paused, hint_if=_can_go_on, rank=0),
        Key(
            {"p": "pause(True)"},
            "pause before the next request; go on",
            "pause",
            when=lambda frame: frame.live and not frame.paused,
            hint_if=lambda frame: bool(frame.run.requests) and _can_go_on(frame),
            rank=3,
        ),
        Key({".": "step"}, "let one request through", "send one", when=_paused, hint_if=_can_go_on, rank=0),
        RAISE_LIMIT,
        GO_LIVE,
        USE_RECORDED,
        STOP_RUN,
    )

    def add_to(self, frame: Frame) -> Frame:
        keyboard = self.app.keyboard
        return frame._replace(paused=keyboard.paused, gate_has_keys=keyboard.gate_has_keys)

    def action_pause(self, paused: bool) -> None:
        self.app.keyboard.pause(paused)

    def action_step(self) -> None:
        self.app.source.control(LetOneThrough())

    def action_raise_limit(self) -> None:
        self.app.keyboard.answer_gate(RaiseLimit())

    def action_decide_miss(self, choice: Literal["live", "reuse"]) -> None:
        gate = self.app.source.run.gate
        if gate.asking == REPLAY_MISS and gate.request_id:
            self.app.keyboard.answer_gate(DecideMiss(gate.request_id, choice))

    def action_stop_run(self) -> None:
        self.app.keyboard.answer_gate(StopRun())
