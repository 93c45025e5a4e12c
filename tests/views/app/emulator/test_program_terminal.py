"""A program that reads the terminal itself: its pane, and giving it the keyboard."""

import pytest
from textual.events import Paste

from tests.support.events import done, ended, exited, spawned, start
from tests.support.still import StillTerminal, app_at, send, shown
from toolwatch.views.app.emulator.key_codes import code_for

SWITCH = "ctrl+right_square_bracket"
SWITCH_CODE = "\x1d"
UIS = pytest.mark.parametrize("ui", ["full", "inline"])


@pytest.mark.anyio
async def test_every_key_and_paste_goes_to_the_program_until_the_keyboard_is_taken_back():
    terminal = StillTerminal(b"\x1b[?2004h> ")
    async with app_at(1.0, [], terminal=terminal).run_test() as pilot:
        await pilot.press("j")
        assert "ctrl+] give keyboard" in shown(pilot.app, "hints")[0]
        await pilot.press(SWITCH, "q", "ctrl+c", "ctrl+q", "escape", "tab", "up", "é")
        pilot.app.post_message(Paste("a\rb"))
        assert "ctrl+] take the keyboard back" in shown(pilot.app, "hints")[0]
        await pilot.press(SWITCH, "j")
        assert terminal.keys.decode() == "q\x03\x11\x1b\t\x1b[Aé\x1b[200~a\rb\x1b[201~"
        assert pilot.app.source.dismissed_by is None


@pytest.mark.anyio
async def test_the_keyboard_is_offered_while_any_call_has_a_subprocess():
    terminal = StillTerminal(b"Continue? ", wants_keys=False)
    async with app_at(1.0, [start("selected"), start("deploy")], terminal=terminal).run_test() as pilot:
        for events, offered in (([], False), ([spawned("deploy", 7, "sh")], True), ([exited("deploy", 7)], False)):
            await send(pilot, *events)
            assert ("ctrl+] give keyboard" in shown(pilot.app, "hints")[0]) == offered


@pytest.mark.anyio
async def test_every_way_to_help_a_stuck_command_has_its_hint_in_80_columns():
    events = [start("deploy"), spawned("deploy", 7, "sh")]
    async with app_at(1.0, events, terminal=StillTerminal(wants_keys=False)).run_test(size=(80, 24)) as pilot:
        assert shown(pilot.app, "hints")[0].startswith(" ctrl+] give keyboard  x end subprocess  ↑↓ select  s stack ")


@pytest.mark.anyio
async def test_a_program_that_reads_keys_is_said_to_wait_for_them_unless_it_goes_on_making_calls():
    async with app_at(1.0, [start("a")], terminal=StillTerminal(b"> ")).run_test() as pilot:
        for events, waits in (([], True), ([done("a"), start("b")], False), ([done("b")], True)):
            await send(pilot, *events)
            assert ("The program is reading keys" in shown(pilot.app, "header")[0]) == waits


@pytest.mark.anyio
async def test_nothing_is_emulated_or_resized_until_it_is_needed():
    terminal = StillTerminal(b"Name? ", wants_keys=False)
    async with app_at(1.0, [], terminal=terminal).run_test() as pilot:
        await send(pilot)
        assert (terminal.output, terminal.size) == (b"Name? ", None)
        await pilot.press(SWITCH)
        await send(pilot)
        assert shown(pilot.app, "terminal")[0].strip() == "Name?"
        assert terminal.size == pilot.app.detail.terminal.size
        await send(pilot, ended())
        await pilot.press("q")
        assert (terminal.keys, bool(pilot.app.source.dismissed_by)) == (b"", True)


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("output", "first_row"),
    [
        (b"\x1b]0;title\x07\x1b]52;c;aGk=\x07\x1b[?4m\x1b[1;2;3;4Ashown\x07", "shown"),
        (b"main\x1b[?1049h\x1b[Hpager\x1b[?1049l!", "main!"),
        (b"flood\r\n" * 9_000 + b"\x1b[2J\x1b[Hlast", "last"),
    ],
    ids=["odd codes", "alternate screen", "flood"],
)
async def test_what_the_program_draws_stays_in_its_pane(output, first_row):
    async with app_at(1.0, [], terminal=StillTerminal(output)).run_test() as pilot:
        await send(pilot)
        assert shown(pilot.app, "terminal")[0].strip() == first_row


@pytest.mark.anyio
async def test_a_request_for_the_cursors_position_is_answered_while_another_tab_is_open():
    terminal = StillTerminal(wants_keys=False)
    async with app_at(1.0, [], terminal=terminal).run_test() as pilot:
        await pilot.press("2")
        terminal.output, terminal.wants_keys = b"\r\nabc\x1b[6n", True
        await send(pilot)
        assert (terminal.keys, pilot.app.detail.tab) == (b"\x1b[2;4R", "Timeline")


@pytest.mark.parametrize(
    ("key", "character", "code"),
    [
        ("ctrl+a", None, "\x01"),
        ("ctrl+a", "\x01", "\x01"),
        ("alt+b", "b", "\x1bb"),
        ("ctrl+left", None, "\x1b[1;5D"),
        ("up", None, "\x1bOA"),
        ("delete", None, "\x1b[3~"),
        ("f5", None, "\x1b[15~"),
        ("shift+tab", None, "\x1b[Z"),
        ("ctrl+backslash", None, "\x1c"),
        ("left_shift", None, ""),
        ("ctrl+left_shift", None, ""),
    ],
)
def test_a_key_is_sent_as_an_xterm_sends_it(key, character, code):
    assert code_for(key, character, application_mode=True) == code


@UIS
def test_prompt_toolkit_edits_a_line_in_the_pane_and_gets_ctrl_c(project, ui):
    script = project.script("""
        from prompt_toolkit import prompt
        print("got", prompt("ask> ")[::-1])
        try:
            prompt("again> ")
        except KeyboardInterrupt:
            print("caught it")
        gate()
    """)
    terminal = project.on_terminal("run", "--ui", ui, script, size=(80, 24))
    terminal.shows("ask>", "ctrl+] give keyboard")
    terminal.press(f"{SWITCH_CODE}qit\x1b[D\x1b[Du\r")
    terminal.shows("got tiuq", "again>", "ctrl+] take the keyboard back")
    terminal.press("\x03")
    terminal.shows("caught it")
    assert "cursor position requests" not in terminal.text
    terminal.press(f"{SWITCH_CODE}q")
    terminal.shows("Quitting stops the program")
    terminal.press("y")
    assert terminal.exit_code() == 130
    assert terminal.is_restored


@UIS
def test_click_getchar_gets_its_key_only_once_it_has_the_keyboard(project, ui):
    script = project.script("""
        import click
        click.echo("Press a key")
        sys.exit(ord(click.getchar()))
    """)
    terminal = project.on_terminal("run", "--ui", ui, "--exit-when-done", script)
    terminal.shows("Press a key", "The program is reading keys")
    terminal.press(f"a{SWITCH_CODE}b")
    assert terminal.exit_code() == ord("b")
