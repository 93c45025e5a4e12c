"""Rich's renderers for JSON, code and Markdown, in the colours of the app's theme.

This module loads Pygments, so it is imported only when a passage needs it.
"""

from functools import lru_cache
from pathlib import PurePath

from pygments.lexers import find_lexer_class_for_filename
from pygments.token import Token
from rich.console import Console
from rich.highlighter import JSONHighlighter
from rich.style import Style
from rich.syntax import ANSISyntaxTheme, Syntax
from rich.text import Text
from rich.theme import Theme

from toolwatch.values.text import plain
from toolwatch.views.app.drawing.theme import Palette

_CODE_TONES = {
    Token.Comment: "muted",
    Token.Keyword: "accent",
    Token.Operator.Word: "accent",
    Token.Name.Builtin: "running",
    Token.Name.Class: "key",
    Token.Name.Function: "key",
    Token.Name.Decorator: "warning",
    Token.Name.Tag: "running",
    Token.Name.Attribute: "warning",
    Token.Literal.String: "done",
    Token.Literal.Number: "warning",
    Token.Generic.Inserted: "done",
    Token.Generic.Deleted: "error",
    Token.Generic.Heading: "strong",
    Token.Generic.Subheading: "accent",
}
_STYLE_TONES = {
    "json.brace": "muted",
    "json.key": "running",
    "json.str": "done",
    "json.number": "warning",
    "json.bool_true": "accent",
    "json.bool_false": "accent",
    "json.null": "accent",
    "markdown.code": "warning",
    "markdown.code_block": "text",
    "markdown.block_quote": "muted",
    "markdown.list": "text",
    "markdown.item.bullet": "running",
    "markdown.item.number": "running",
    "markdown.hr": "faint",
    "markdown.link": "running",
    "markdown.link_url": "muted",
    "markdown.table.border": "faint",
    "markdown.table.header": "strong",
} | {f"markdown.h{level}": "key" for level in range(1, 7)}


class Renderers:
    def __init__(self, palette: Palette) -> None:
        self._palette = palette
        theme = Theme({name: self._style(tone) for name, tone in _STYLE_TONES.items()})
        self._console = Console(theme=theme, color_system=None, force_terminal=False)  # Lays out, and prints nothing.
        self._code_theme = ANSISyntaxTheme({token: self._style(tone) for token, tone in _CODE_TONES.items()})

    def json(self, line: str) -> Text:
        text = JSONHighlighter()(line)
        text.spans = [span._replace(style=self._console.get_style(span.style)) for span in text.spans]
        return text

    def code(self, code: str, language: str) -> list[Text]:
        """One text for each line."""
        lines = Syntax("", language, theme=self._code_theme).highlight(code + "\n").split("\n", allow_blank=True)
        for line in lines:
            line.justify, line.no_wrap = "default", False
        return list(lines)[:-1]

    def markdown(self, source: str, tone: str, width: int) -> list[Text]:
        """One text for each row."""
        from toolwatch.views.app.reading.rich_markdown import ModelMarkdown  # The parser is slow to import.

        rows = []
        options = self._console.options.update(width=width, overflow="fold")
        base = self._style(tone)
        for segments in self._console.render_lines(ModelMarkdown(source, self._code_theme), options, pad=False):
            # An entity such as `&#x202e;` has only now become its character.
            row = Text.assemble(*((plain(text), base + style) for text, style, _ in segments))
            row.rstrip()
            rows.append(row)
        while rows and not rows[0]:
            del rows[0]
        while rows and not rows[-1]:
            del rows[-1]
        return rows

    def _style(self, tone: str) -> Style:
        """A tone without the pane's background, and without its text colour where the tone has no other."""
        style, ordinary = self._palette.style(tone, False), self._palette.style("text", False)
        return Style(color=None if style.color == ordinary.color else style.color, bold=style.bold, dim=style.dim)


renderers_for = lru_cache(maxsize=4)(Renderers)


def language_of_file(path: str) -> str:
    """The name of the lexer for a file's extension, or "" where there is none."""
    return _language_of_extension(PurePath(path).suffix)


@lru_cache(maxsize=256)
def _language_of_extension(extension: str) -> str:
    lexer = find_lexer_class_for_filename(f"file{extension}")
    return lexer.aliases[0] if lexer and lexer.aliases and lexer.aliases[0] != "text" else ""
