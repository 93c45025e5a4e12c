"""Filling in the templates. Every value that they print is escaped and passes through `_as_shown`."""

import json
import re
from collections.abc import Iterator
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from toolwatch.core.analysis.context import context_of
from toolwatch.core.analysis.conversations import conversations
from toolwatch.core.analysis.findings import findings
from toolwatch.core.analysis.notes import Notes
from toolwatch.core.analysis.timing import wall_time
from toolwatch.core.feed.details import RUNNING
from toolwatch.core.model.run import Run
from toolwatch.values.json_data import was_cut
from toolwatch.values.text import cut_at_word, plain
from toolwatch.views.json_text import json_in
from toolwatch.views.reports.findings import waste
from toolwatch.views.reports.html.home import home_pattern
from toolwatch.views.reports.html.prompts import prompts_of
from toolwatch.views.reports.html.timeline import chapters
from toolwatch.views.wording import call_words, conversation_words, gate_words, request_words, run_words, words

OPENING = "<!doctype html>\n<!-- A toolwatch report -->\n"
"""How every page begins."""

_EDIT = re.compile(r"(\[-.*?-\]|\{\+.*?\+\})")  # As `values.word_diff` marks one.


def html_page(run: Run, home: str) -> Iterator[str]:
    """The page in pieces. `home` is the folder to show as `~`."""
    environment = Environment(
        loader=PackageLoader("toolwatch.views.reports.html"),
        autoescape=True,
        finalize=partial(_as_shown, home_pattern(home)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["indented_json"] = partial(json.dumps, ensure_ascii=False, indent=2)
    environment.filters["cut"] = cut_at_word
    environment.globals.update(
        words=words,
        call_words=call_words,
        conversation_words=conversation_words,
        gate_words=gate_words,
        request_words=request_words,
        run_words=run_words,
        context_of=context_of,
        json_in=json_in,
        was_cut=was_cut,
        waste=waste,
        split_at_edits=_EDIT.split,
        run=run,
        notes=Notes(run, run.latest),
        prompts=prompts_of(run),
    )
    rows = conversations(run)
    skipped = conversation_words.shared_start(rows)
    yield OPENING
    yield from environment.get_template("page.html").generate(
        ending=run_words.ending(run) if run.over else (RUNNING, "So far"),
        wall_s=wall_time(run, None),
        findings=findings(run),
        conversations={row.totals.id: (row, conversation_words.cells(row, skipped)) for row in rows},
        first_in_group={call.group: call.id for call in reversed(run.calls.values())},
        chapters=chapters(run),
        has_dialogue=len(run.replies) > 1 and any(reply.request is None for reply in run.replies),
    )


def _as_shown(home: re.Pattern[str], value: object) -> object:
    """`Markup` is what a macro has made of values that were shown already."""
    if isinstance(value, Markup):
        return value
    return "" if value is None else home.sub("~", plain(str(value)))
