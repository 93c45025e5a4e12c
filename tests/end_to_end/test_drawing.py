"""What a program draws belongs in the Terminal tab, with its secrets masked, and what it prints in the Console."""

import pytest

from toolwatch.sources.stdio.drawing import Drawing
from toolwatch.sources.stdio.lines import Writer

KEYBOARD = "\x1d"
SCREENS = {
    "curses": """
import curses
def draw(screen):
    screen.addstr(3, 5, "a frame"); screen.refresh(); gate()
curses.wrapper(draw)
""",
    "Textual": """
from textual.app import App
from textual.widgets import Label
class Board(App):
    def compose(self): yield Label("a frame")
    def on_mount(self): self.run_worker(lambda: (gate(), self.call_from_thread(self.exit)), thread=True)
Board().run()
""",
    "Rich": """
import signal
from rich.console import Console
with Console().screen() as screen:
    signal.signal(signal.SIGWINCH, lambda *_: screen.update("a frame"))
    screen.update("a frame"); gate()
""",
}


@pytest.mark.parametrize("library", SCREENS)
def test_frames_are_shown_and_not_recorded(project, library):
    script = project.script(f"tracked(int)()\nprint('before')\n{SCREENS[library]}print('score 0.9')")
    terminal = project.on_terminal("run", "--exit-when-done", "--record", "run.jsonl", script)
    terminal.shows("a frame")
    project.open_gate()
    assert terminal.exit_code() == 0
    assert [line for line in project.summary()["console"] if line] == ["before", "score 0.9"]
    assert not project.recorded("a frame")


def test_only_the_finished_line_of_a_line_editor_stays(project):
    script = project.script("import prompt_toolkit\nprint('got', prompt_toolkit.prompt('ask> '))")
    terminal = project.on_terminal("run", "--exit-when-done", "--record", "run.jsonl", script)
    terminal.shows("ask>", "ctrl+] give keyboard")
    terminal.press(f"{KEYBOARD}coffee")
    terminal.shows("ask> coffee")
    terminal.press("\x15tea\r")
    assert terminal.exit_code() == 0
    assert project.summary()["console"] == ["ask> tea", "got tea"]
    assert "coffee" not in terminal.scrollback


def test_a_known_secret_is_masked_however_it_is_drawn(project):
    script = project.script(r"""
        key = os.environ["SHOP_API_KEY"]
        def at(row, column, text): os.write(1, f"\x1b[{row};{column}H{text}".encode())
        os.write(1, b"\x1b[?1049h")
        for n in reversed(range(len(key))): at(1, 1 + n, f"\x1b[3{n % 7}m{key[n]}")
        for n in range(4): at(2 + n, 1, f"│ row {n} │ {key[n * 6 :][:6]} │")
        at(6, os.get_terminal_size().columns - 5, key + " drawn")
        gate()
    """)
    secret = "Zq7hT2mW9xKp4LbN8vRc3JdY"
    terminal = project.on_terminal("run", script, env={"SHOP_API_KEY": secret})
    terminal.shows("*" * 24, "* drawn", *(f"row {n} │ ****** │" for n in range(4)))
    assert not any(secret[start : start + 6] in terminal.text for start in range(0, 24, 6))


DRAWER, OTHER = Writer(None, 1, "stdout", "printed"), Writer("call", 2, "stdout", "printed")


def test_a_switch_of_screens_may_come_in_pieces():
    drawing = Drawing()
    text = "a\n\x1b[?1049h\x1b[Hframe\x1b[?1049l\x1b[1mb\n"
    assert "".join(drawing.printed(DRAWER, letter) for letter in text) == "a\n\x1b[1mb\n"


def test_what_is_only_printed_meanwhile_or_left_by_a_crash_is_kept():
    drawing = Drawing()
    assert drawing.printed(DRAWER, "\x1b[?1049h\x1b[Hframe\x1b[9;1HTraceback\n") == ""
    assert drawing.printed(OTHER, "a tool's line\n") == "a tool's line\n"
    assert drawing.leftovers() == [(DRAWER, "Traceback\n")]


def test_a_program_that_asks_for_bracketed_paste_and_prints_on_loses_no_line():
    drawing, lines = Drawing(), "".join(f"{n}\n" for n in range(300))
    assert drawing.printed(DRAWER, f"\x1b[?2004h{lines}") + drawing.printed(DRAWER, "\x1b[?2004l") == lines


def test_a_program_that_never_leaves_the_screen_and_prints_on_loses_no_line():
    drawing, lines = Drawing(), [f"{n:099}\n" for n in range(3000)]
    assert "".join(drawing.printed(DRAWER, text) for text in ["\x1b[?1049h", *lines]) == "".join(lines)


def test_a_call_that_ends_in_the_middle_of_a_shells_prompt_keeps_its_output(project):
    script = project.script(r"""with tool_call("shell"): print("\x1b[?2004h$ "); print("the last line")""")
    project.piped("run", "--record", "run.jsonl", script, check=True)
    assert project.calls()["shell"]["output"] == ["$", "the last line"]


@pytest.mark.parametrize(
    "pieces",
    ["[key]", r"['\x1b[1m'.join([key[:5], key[5:]])]", "[key[:12], key[12:]]", "key"],
    ids=["whole", "with a colour inside", "in two writes", "letter by letter"],
)
def test_a_known_secret_is_covered_while_the_program_reads_keys_in_the_plain_view(project, pieces):
    script = project.script(f"""
        import tty
        tty.setcbreak(0)
        key = os.environ["SHOP_API_KEY"]
        for piece in ["key: ", *{pieces}, " shown"]:
            print(piece, end="", flush=True)
        gate()
    """)
    key = "q7Lm2Xv9Rt4Kp8Zw3Nc6Hd5J"
    terminal = project.on_terminal("run", "--ui", "plain", script, env={"SHOP_API_KEY": key})
    terminal.shows("key: ", "*" * 16 + " shown")
    project.open_gate()
    assert terminal.exit_code() == 0
