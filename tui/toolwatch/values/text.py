"""The one place where text from a tool, a model or a file is made safe for a terminal.

Safe text holds printable characters and colour codes (SGR) and nothing else. Plain text has no colour codes either.
"""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;]{0,48}m")
_RESET = re.compile(r"\x1b\[0*[;m]")
_CONTROL = re.compile(
    rf"({_COLOUR.pattern})"
    r"|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # cursor moves, erasing, modes
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90-\x9f]*(?:\x07|\x9c|\x1b\\)"  # title, clipboard, links
    r"|\x1b[ -/]*[0-~]"
    r"|[\x00-\x07\x0a-\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"  # all but \b, \t and \r; text direction
)
_UNFINISHED = re.compile(r"\x1b(?:\[[0-9;]{0,48})?\Z")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CELL = re.compile(rf"{_COLOUR.pattern}|.")
_MAX_CARRIED_COLOURS = 6


def safe_line(line: str) -> str:
    """One line as safe text: colours stay, `\\r` and `\\b` are applied, other control codes are dropped."""
    if line.isprintable():
        return line
    line = _SURROGATE.sub("\ufffd", _CONTROL.sub(r"\1", line))
    if "\r" in line:
        drafts = line.split("\r")
        last = max((at for at, draft in enumerate(drafts) if uncoloured(draft)), default=0)
        line = _colours_in_force("".join(drafts[:last])) + "".join(drafts[last:])
    if "\b" in line:
        line = _backspaced(line)
    return line.expandtabs(4)


def safe_line_after(carried: str, line: str) -> tuple[str, str]:
    """`safe_line` for a stream: also returns the colour, or the half of a code, that the next line inherits."""
    line = carried + line
    unfinished = _UNFINISHED.search(line)
    half = unfinished.group() if unfinished else ""
    line = safe_line(line.removesuffix(half))
    return line, _colours_in_force(line) + half


def uncoloured(safe: str) -> str:
    """Safe text as plain text."""
    return _COLOUR.sub("", safe) if "\x1b" in safe else safe


def plain(text: str) -> str:
    """Any text as plain text, with its line breaks."""
    untabbed = text.expandtabs(4) if "\t" in text else text
    if untabbed.replace("\n", " ").isprintable():
        return untabbed
    return "\n".join(uncoloured(safe_line(line)) for line in text.split("\n"))


def one_line(text: str) -> str:
    """Any text as one plain line."""
    if text.isprintable():
        return text.strip()
    return " ".join(filter(None, map(str.strip, plain(text).split("\n"))))


def last_line(text: str) -> str:
    """The last line of any text that says something, as plain text."""
    end = len(text)
    while end > 0:
        start = text.rfind("\n", 0, end) + 1
        if line := one_line(text[start:end]):
            return line
        end = start - 1
    return ""


def cut_at_word(text: str, limit: int) -> str:
    """At most `limit` characters, ending in `…` if any were cut. A word is split only to keep half the room."""
    if len(text) <= limit:
        return text
    if limit <= 0:
        return ""
    space = text.rfind(" ", 0, limit)
    return text[: space if space >= limit // 2 else limit - 1].rstrip() + "…"


def keep_ends(text: str, limit: int) -> str:
    """At most about `limit` characters, cut in the middle: a long text tells most at its start and its end."""
    if len(text) <= limit or len(text) <= 1:
        return text
    half = max(limit - 1, 0) // 2
    return f"{text[:half]}…{text[len(text) - half :]}"


def _colours_in_force(safe: str) -> str:
    codes: list[str] = []
    for code in _COLOUR.findall(safe):
        if _RESET.match(code):
            codes.clear()
        if not _RESET.fullmatch(code):
            codes.append(code)
    return "".join(codes[-_MAX_CARRIED_COLOURS:])


def _backspaced(line: str) -> str:
    cells: list[str] = []
    letters: list[int] = []
    for cell in _CELL.findall(line):
        if cell != "\b":
            if len(cell) == 1:
                letters.append(len(cells))
            cells.append(cell)
        elif letters:
            cells[letters.pop()] = ""
    return "".join(cells)
