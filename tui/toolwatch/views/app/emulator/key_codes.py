"""From Textual's name for a key back to what an xterm sends for it."""

from textual.keys import key_to_character

_CHARACTERS = {"enter": "\r", "tab": "\t", "escape": "\x1b", "backspace": "\x7f", "space": " ", "backslash": "\\"}
_CURSOR_KEYS = {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}
_FIRST_FUNCTION_KEYS = {"f1": "P", "f2": "Q", "f3": "R", "f4": "S"}
_NUMBERED_KEYS = {"insert": 2, "delete": 3, "pageup": 5, "pagedown": 6} | {
    f"f{number}": code for number, code in enumerate((15, 17, 18, 19, 20, 21, 23, 24), 5)
}
_MODIFIER_BITS = {"shift": 1, "alt": 2, "ctrl": 4}


def code_for(key: str, character: str | None, application_mode: bool) -> str:
    """Empty for a key that sends nothing, such as shift alone. A program sets `application_mode` for the arrows."""
    *modifiers, name = key.split("+")
    modifier = 1 + sum(_MODIFIER_BITS.get(it, 0) for it in modifiers)
    if letter := (_CURSOR_KEYS | _FIRST_FUNCTION_KEYS).get(name):
        if modifiers:
            return f"\x1b[1;{modifier}{letter}"
        return f"\x1bO{letter}" if application_mode or name in _FIRST_FUNCTION_KEYS else f"\x1b[{letter}"
    if number := _NUMBERED_KEYS.get(name):
        return f"\x1b[{number};{modifier}~" if modifiers else f"\x1b[{number}~"
    if key == "shift+tab":
        return "\x1b[Z"
    text = character or _CHARACTERS.get(name) or key_to_character(name) or ""
    if "ctrl" in modifiers and (text == " " or "@" <= text.upper() <= "_"):
        text = chr(ord(text) & 0x1F)
    elif "shift" in modifiers and not character:
        text = text.upper()
    return f"\x1b{text}" if "alt" in modifiers and text else text
