"""Finding the calls and requests that hold a text."""

import json
from collections.abc import Iterator, Set
from typing import NamedTuple

from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.run import Run
from toolwatch.values.json_data import was_cut
from toolwatch.values.text import plain, uncoloured
from toolwatch.views.app.reading.request import new_settings
from toolwatch.views.json_text import json_in
from toolwatch.views.wording import call_words, words

_MAX_DEPTH = 40
_CHARS_PER_STEP = 500_000
_CHARS_PER_LINE = 50  # Reading a field or a line costs about as much as reading this many characters.


class _Entry(NamedTuple):
    call: Call
    text: str
    """Everything in the call, in lower case."""
    lacks_output: bool
    lacks_values: bool


class Search:
    """Ignores case. `query` may be changed, which costs one pass over the index.

    The index is built a step at a time, so that a large run does not hold up typing. A call is read again only when
    it has changed.
    """

    def __init__(self, query: str) -> None:
        self.query = query
        self.pending = False
        """Some calls have yet to be read, which further calls of `matches` will do."""
        self._index: dict[str, _Entry] = {}
        self._matches: set[str] = set()
        self._run: Run | None = None
        self._matched_query = query

    def matches(self, run: Run) -> Set[str]:
        wanted = self.query.lower()
        if self.query != self._matched_query:
            self._matched_query = self.query
            self._matches = {key for key, entry in self._index.items() if wanted in entry.text}
        if run is not self._run or self.pending:
            self._run = run
            for key in self._index.keys() - run.calls.keys():
                del self._index[key]
            read = self._read_some(run)
            found = {key for key in self._matches - read if key in self._index}
            found |= {key for key in read if wanted in self._index[key].text}
            if found != self._matches:  # Keeping the same set object saves sorting the lists again.
                self._matches = found
        return self._matches

    def note(self, run: Run) -> str:
        """What the matches do not cover."""
        if self.pending:
            return "searching…"
        gaps = [f"{words.counted(run.dropped, 'call')} no longer held"] if run.dropped else []
        if count := sum(entry.lacks_output for entry in self._index.values()):
            gaps.append(f"dropped output of {words.counted(count, 'call')}")
        if count := sum(entry.lacks_values for entry in self._index.values()):
            gaps.append(f"cut values of {words.counted(count, 'call')}")
        return f"not searched: {', '.join(gaps)}" if gaps else ""

    def _read_some(self, run: Run) -> set[str]:
        """Index the calls never read, latest first, and then those that have changed, longest unread first."""
        unread = [call for key, call in reversed(run.calls.items()) if key not in self._index]
        unread += [call for key, entry in self._index.items() if (call := run.calls[key]) is not entry.call]
        read, budget = set(), _CHARS_PER_STEP
        for call in unread:
            if budget <= 0:
                break
            self._index.pop(call.id, None)
            entry = self._index[call.id] = _entry(run, call)
            budget -= len(entry.text) + _CHARS_PER_LINE * (entry.text.count("\n") + 10)
            read.add(call.id)
        self.pending = len(read) < len(unread)
        return read


def _entry(run: Run, call: Call) -> _Entry:
    values = [call.arguments, call.result, call.error, call.traceback]
    values += [f"{child.pid}: {child.command}" for child in call.subprocesses]
    if call.stack:
        values += call_words.stack_lines(call.stack)
    lacks_values = call.trimmed
    if request := call.request:
        values += _request_values(run, request)
        lacks_values |= any(
            len(str(text)) < text.written for text in (request.streamed_text, request.streamed_reasoning)
        )
    lines = [call.name, call.agent or "", call.group or "", *_lines(values), uncoloured("\n".join(call.output))]
    return _Entry(
        call, "\n".join(lines).lower(), bool(call.output.dropped or call.shed), lacks_values or was_cut(values)
    )


def _request_values(run: Run, request: Request) -> list[object]:
    """What a request repeats of the previous one is left out: it is found in the request that first sent it."""
    system_is_new, tools_are_new = new_settings(run, request)
    values: list[object] = [request.text, request.reasoning, request.host, request.reply_model]
    for asked in request.asked:
        values += [asked.name, asked.arguments]
    for message in request.messages:
        for part in message.get("parts") or ():
            values += [part.get(key) for key in ("text", "name", "arguments", "result", "media_type")]
    if system_is_new:
        values.append(request.system)
    if tools_are_new:
        values += [value for tool in request.tools for value in tool.values()]
    return values


def _lines(value: object, label: str = "", depth: int = 0) -> Iterator[str]:
    """Keys and values much as the Call tab shows them, such as `"status": "ok"`, but with nothing escaped."""
    if isinstance(value, str) and (data := json_in(value)) is not None:
        value = data
    if isinstance(value, str):
        yield f'{label}"{plain(value)}"' if label else plain(value)
    elif isinstance(value, dict | list) and depth < _MAX_DEPTH:
        if label:
            yield label
        for key, item in value.items() if isinstance(value, dict) else ((None, item) for item in value):
            yield from _lines(item, "" if key is None else f'"{key}": ', depth + 1)
    elif label or value is not None:
        yield label + json.dumps(value, ensure_ascii=False)
