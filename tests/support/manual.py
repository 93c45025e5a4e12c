"""Reading the manual: its pages and their fenced blocks."""

import re
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "CHANGELOG.md", *sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md"))]
_FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.S | re.M)


def text(page):
    return (ROOT / page).read_text("utf-8")


def prose(page):
    return _FENCED.sub("", text(page))


def blocks(page, language):
    return [dedent(block) for named, block in _FENCED.findall(text(page)) if named == language]


def example(page, language, holding=""):
    (block,) = (block for block in blocks(page, language) if holding in block)
    return block
