"""Whatever a value or a reply holds, its rows are clean, fit their width and are no link."""

import json
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.events import CODES, is_clean
from toolwatch.views.app.drawing.spans import width_of
from toolwatch.views.app.drawing.theme import DARK, Palette
from toolwatch.views.app.reading.layout import laid_out
from toolwatch.views.app.reading.markdown import markdown_passages
from toolwatch.views.app.reading.values import value_passages

PALETTE = Palette(DARK)
MARKS = [
    "```",
    "```py\n",
    "~~~",
    "\n\n",
    "\n",
    "# ",
    "- ",
    "1. ",
    "> ",
    "    ",
    "**",
    "`",
    "~~",
    "---",
    "&#27;",
    "&#10;",
]
MARKS += [
    "[a](http://b)",
    "![a](b)",
    "<http://b>",
    "[",
    "](",
    ")",
    "<b>",
    "|a|b|\n|-|-|\n|",
    "|",
    "word ",
    "@@ -1 +1 @@",
]
texts = st.lists(st.sampled_from(MARKS + CODES), max_size=12).map("".join)
keys = st.sampled_from(["old", "new", "path", "code", "language", "command"]) | texts
values = st.recursive(
    texts | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3) | inner.map(json.dumps),
    max_leaves=5,
)
widths = st.integers(12, 60)
queries = st.sampled_from(["", "a", '"', "\\", "**"])


def check(passages, width, query):
    for passage in passages:
        for row in laid_out(passage, width, PALETTE, query):
            assert width_of(row) <= width
            assert all(is_clean(text) and "\n" not in text and not getattr(tone, "link", None) for text, tone in row)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(texts, widths, queries)
def test_any_markdown(text, width, query):
    check(markdown_passages(text, "text", raw=False), width, query)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(values, st.booleans(), widths, queries)
def test_any_value(value, raw, width, query):
    check(value_passages(value, raw), width, query)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(texts, max_size=6).map("\n".join))
def test_markdown_is_the_same_whatever_the_window(text):
    whole = markdown_passages(text, "text", raw=False)
    with patch("toolwatch.views.app.reading.markdown._WINDOW_CHARS", 7):
        assert markdown_passages(text, "text", raw=False) == whole
