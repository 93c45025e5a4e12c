"""The table of conversations, fitted to a width."""

from rich.cells import cell_len, set_cell_size

from toolwatch.views.wording.conversation_words import COLUMNS, TEXT_COLUMNS

GAP = "  "
_LEAST_CELLS = {"task": 16, "group": 10, "answer": 10}
_DROPPED_FIRST = ("outcome", "tokens", "steps", "group", "time", "answer", "cost", "failed")


def column_widths(lines: list[dict[str, str]], width: int, kept: str = "") -> dict[str, int]:
    """An empty column is left out, and so are the lesser ones of a narrow table, apart from the one to be `kept`."""
    wanted = {
        column: max(widest, len(column) + (column == kept))
        for column in COLUMNS
        if (widest := max((cell_len(line[column]) for line in lines), default=0))
    }
    widths = {column: min(size, _LEAST_CELLS.get(column, size)) for column, size in wanted.items()}

    def spare() -> int:
        return width - sum(widths.values()) - len(GAP) * (len(widths) - 1)

    for column in _DROPPED_FIRST:
        if spare() < 0 and column != kept and (column != "tokens" or "cost" in widths):
            widths.pop(column, None)
    while spare() > 0 and (cut := [column for column in widths if widths[column] < wanted[column]]):
        widths[min(cut, key=lambda column: widths[column] / _LEAST_CELLS[column])] += 1
    return widths


def fitted(column: str, text: str, width: int) -> str:
    """A group's name, such as a test's id, is cut at its start."""
    if column not in TEXT_COLUMNS:
        return text.rjust(width)
    if cell_len(text) <= width:
        return set_cell_size(text, width)
    if column == "group":
        return "…" + set_cell_size(text[::-1], width - 1)[::-1]
    return set_cell_size(text, width - 1) + "…"
