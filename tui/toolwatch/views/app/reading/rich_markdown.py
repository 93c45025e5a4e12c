"""Rich's Markdown, changed so that it hides nothing of what the model wrote."""

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, TableElement
from rich.syntax import Syntax, SyntaxTheme
from rich.table import Table

# Rich draws nothing for HTML, for an image's address or for a link definition. Left unparsed, they show as written.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"]).disable(["image", "reference"])


class _LeftHeading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _UnpaddedCode(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme=self.theme, word_wrap=True)


class _FoldingTable(TableElement):
    """A word that is wider than its column goes on in the next row, where Rich would cut it."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class ModelMarkdown(Markdown):
    """A link is text followed by its address, and a line break stays one, as in a chat."""

    elements = Markdown.elements | {
        "heading_open": _LeftHeading,
        "fence": _UnpaddedCode,
        "code_block": _UnpaddedCode,
        "table_open": _FoldingTable,
    }

    def __init__(self, text: str, code_theme: SyntaxTheme) -> None:
        super().__init__("", code_theme, hyperlinks=False)  # type: ignore[arg-type]  # It only hands the theme to `Syntax`.
        self.parsed = _PARSER.parse(text)
        for block in self.parsed:
            for token in block.children or ():
                if token.type == "softbreak":
                    token.type = "hardbreak"
