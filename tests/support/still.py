"""The app on a fake clock: a run that moves only when it is given events."""

from toolwatch import StreamingConfig, fold
from toolwatch.core.source import Source
from toolwatch.views.app.full import FullApp


class Still(Source):
    stops_with_us = True

    def __init__(self, events, now):
        super().__init__()
        self.run, self.time = fold(self.run, events), now
        self.takes_answers, self.answers = True, []

    def begin(self):
        pass

    def advance(self):
        return []

    def wait(self, seconds):
        pass

    def now(self):
        return self.time

    def answer(self, key, answer):
        self.answers.append((key, answer))

    def _reached_end(self):
        return self.run.over


def app_at(now, events, style="feed", **settings):
    """The full app, `now` seconds into a run that has sent `events`."""
    return FullApp(Still(events, now), StreamingConfig(style), exit_when_done=False, **settings)
