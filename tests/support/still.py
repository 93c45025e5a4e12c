"""The app on a fake clock: a run that moves only when it is given events."""

from textual.events import Key

from toolwatch import StreamingConfig, fold
from toolwatch.core.source import Source
from toolwatch.protocol.controls import Answer, EndSubprocess, StackRequest
from toolwatch.views.app.full import FullApp


class Still(Source):
    owns_program = True

    def __init__(self, events, now):
        super().__init__()
        self.run, self.time = fold(self.run, events), now
        self.takes_answers, self.answers = True, []
        self.stacks_asked, self.pids_ended = [], []

    def begin(self):
        pass

    def advance(self):
        return []

    def wait(self, seconds):
        pass

    def now(self):
        return self.time

    def control(self, message):
        match message:
            case Answer():
                self.answers.append((message.key, message.text))
            case StackRequest():
                self.stacks_asked.append(message.call_id)
            case EndSubprocess():
                self.pids_ended.append(message.pid)

    def _reached_end(self):
        return self.run.over


class StillTerminal:
    """A program's terminal on which `output` has been drawn."""

    has_own_screen = False

    def __init__(self, output=b"", wants_keys=True):
        self.output, self.wants_keys = output, wants_keys
        self.keys, self.size = b"", None

    def cover_secrets(self, screen, known_only):
        return screen

    def take_output(self):
        output, self.output = self.output, b""
        return output

    def send_keys(self, keys):
        self.keys += keys

    def resize(self, columns, rows):
        self.size = columns, rows


def app_at(now, events, style="feed", terminal=None, **settings):
    """The full app, `now` seconds into a run that has sent `events`."""
    source = Still(events, now)
    source.terminal = terminal
    return FullApp(source, StreamingConfig(style), exit_when_done=False, **settings)


def shown(app, pane):
    """The text of each row that a pane has drawn."""
    return ["".join(text for text, _ in row) for row in app.query_one(f"#{pane}").painted]


async def send(pilot, *events, seconds=0.0):
    """Let `seconds` pass on the fake clock, and then the events arrive."""
    source = pilot.app.source
    source.run, source.time = fold(source.run, events), source.time + seconds
    pilot.app.draw()
    await pilot.pause()
    pilot.app.draw()


def type_at_once(app, text):
    """As a fast typist does: no key waits for the screen to show the one before."""
    for character in text:
        app.post_message(Key({"\r": "enter", "\x7f": "backspace", " ": "space"}.get(character, character), character))
