"""The screen's symbols for terminals that cannot show them. Each stand-in is as wide as what it stands for."""

import codecs
import unicodedata

_STAND_INS = {
    "⏳": "..",
    "🤔": "..",
    "✓": "+",
    "✗": "x",
    "…": "~",
    "×": "x",
    "·": "|",
    "↑": "^",
    "↓": "v",
    "←": "<",
    "‖": "=",
    "└": "`",
    "◆": "*",
    "•": "*",
    "≥": ">",
    "▓": "%",
    "░": ".",
    **dict.fromkeys("→›▶▌", ">"),
    **dict.fromkeys("—─╌", "-"),
    **dict.fromkeys("━╸╺▒", "="),
    **dict.fromkeys("│┃", "|"),
    **dict.fromkeys("╭╮╰╯┬", "+"),
    **dict.fromkeys("▁▂", "_"),
    **dict.fromkeys("▃▄▅▆", "o"),
    **dict.fromkeys("▇█", "#"),
}
_TO_ASCII = str.maketrans(_STAND_INS)
_KEEP_WIDTH = "toolwatch-keep-width"


def encode_for_screen(text: str, encoding: str) -> bytes:
    """Never raises. Where the encoding lacks a character, the columns still line up."""
    if not encoding.startswith("utf"):
        text = text.translate(_TO_ASCII)
    return text.encode(encoding, _KEEP_WIDTH)


def _question_marks(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = [char for char in error.object[error.start : error.end] if unicodedata.category(char) not in ("Mn", "Cf")]
    return "".join("??" if unicodedata.east_asian_width(char) in "WF" else "?" for char in lacking), error.end


codecs.register_error(_KEEP_WIDTH, _question_marks)
