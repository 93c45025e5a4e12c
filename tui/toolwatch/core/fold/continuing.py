"""Which conversation a request belongs to: that of the earlier request from whose reply it carries on.

`Request.previous` cannot tell. It only says where messages are stored, so it also links chats that begin alike.
"""

from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import Any

from toolwatch.core.fold.draft import Draft
from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.last_turn import last_turn
from toolwatch.core.model.run import Run
from toolwatch.protocol.payloads import PartFields
from toolwatch.values.json_data import as_text, canonical_json

_MOST_KEYS = 5_000
_MOST_ALIKE = 100
_COMPARED_CHARS = 200
_QUOTED_CHARS = 40
_UNIQUE_ID_CHARS = 16  # Some servers number their calls, from the start in each reply.


def join_conversation(draft: Draft, call: Call, request: Request, thread: str | None) -> None:
    """Set `conversation` and `follows` of a request that has just begun."""
    run = draft.run
    if request.api == "embeddings":
        return
    request.conversation = call.id
    previous = run.calls.get(request.previous or "")
    if request.calls_reported and not request.messages:  # A transcript has no prompts, but one thread for each agent.
        key = ("thread", draft.bookkeeping.calls_before, call.agent, call.parent, thread)
        _follow(draft, request, next(_find(run, key), None))
        _remember(draft, key, call)
    elif previous and previous.failed and previous.request and not request.messages:
        _take_place_of(previous.request, request)
    else:
        _read_last_turn(draft, call, request, previous if previous is not call else None)


def note_reply(draft: Draft, call: Call, request: Request) -> None:
    """Remember a finished reply, so that the request which repeats it can find it."""
    if request.conversation and not request.calls_reported:
        said = _reply_key(request.text, [(asked.id, asked.name, asked.arguments) for asked in request.asked])
        _remember(draft, (said, request.question_key), call)
        if request.asked or len(request.text) >= _COMPARED_CHARS:  # A short text, such as "Yes", proves nothing alone.
            _remember(draft, said, call)


def _read_last_turn(draft: Draft, call: Call, request: Request, previous: Call | None) -> None:
    run, (turn, question) = draft.run, last_turn(request.messages)
    request.question_key = hash(canonical_json(question[-1:]))
    request.question_at = request.length - len(question)
    if not turn:
        return
    text = "".join(part.get("text") or "" for part in turn if part["type"] == "text")
    calls = [(part.get("id"), part.get("name"), part.get("arguments")) for part in turn if part["type"] == "tool_call"]
    request.turn_key = said = _reply_key(text, calls)
    before = previous.request if previous else None
    answered = before if before and _has_question_of(before, request) else None
    alike = list(_find(run, (said, answered.question_key)) if answered else ()) or list(_find(run, said))
    if alike:
        _follow(draft, request, max(alike, key=lambda other: _likelihood(other, call, previous)))
    elif answered and _retells(answered, turn):
        _follow(draft, request, previous)
    elif before and before.follows and (before.turn_key, before.question_at) == (said, request.question_at):
        _take_place_of(before, request)  # The same turn is asked for again, perhaps in other words.


def _has_question_of(earlier: Request, request: Request) -> bool:
    """Whether a request repeats what the earlier one asked last. Examples at the head of both prompts do not count."""
    if earlier.question_at == earlier.length:  # It ended with the model's turn, to which a result may have been added.
        return request.length > earlier.length and request.kept >= earlier.length - 1
    return any(stretch.source_at + stretch.length > earlier.question_at for stretch in request.reused)


def _retells(earlier: Request, turn: list[PartFields]) -> bool:
    """Some frameworks reword a reply: they add the result to its text, or write its calls out as text."""
    told = " ".join(part.get("text") or f"{part.get('name')} {as_text(part.get('arguments'))}" for part in turn)
    if earlier.asked:
        return any(asked.name in told for asked in earlier.asked)
    said = earlier.text.strip()
    quotes = (said[:_QUOTED_CHARS], said[-_QUOTED_CHARS:])
    return any(quote in told for quote in quotes) or told.strip()[:_QUOTED_CHARS] in said


def _likelihood(earlier: Call, call: Call, previous: Call | None) -> tuple[bool, bool, bool, bool, int]:
    """Ranks equal replies. One that is not continued yet ranks higher, so identical conversations stay apart."""
    request = earlier.request or Request()
    as_long = bool(previous and previous.request and previous.request.length == request.length)
    return earlier.origin == call.origin, as_long, not request.continued, earlier is previous, earlier.number


def _follow(draft: Draft, request: Request, earlier: Call | None) -> None:
    if earlier and (earlier := draft.edit(earlier.id)) and earlier.request:
        request.conversation, request.follows = earlier.request.conversation, earlier.id
        earlier.request.continued = True


def _take_place_of(earlier: Request, request: Request) -> None:
    request.conversation, request.follows = earlier.conversation, earlier.follows
    if not request.messages:
        request.question_key, request.question_at = earlier.question_key, earlier.question_at
        request.turn_key, request.edit = earlier.turn_key, earlier.edit


def _reply_key(text: str, calls: Iterable[tuple[str | None, str | None, Any]]) -> int:
    """A reply with calls is known by the first of them, since programs often leave out the text beside it."""
    for id, name, arguments in calls:
        return hash(
            (id, name) if id and len(id) >= _UNIQUE_ID_CHARS else (id or None, name, canonical_json(arguments or {}))
        )
    return hash(text.strip()[:_COMPARED_CHARS])


def _find(run: Run, key: Hashable) -> Iterator[Call]:
    """The latest first."""
    return filter(None, map(run.calls.get, reversed(run.bookkeeping.earlier_requests.get(key, ()))))


def _remember(draft: Draft, key: Hashable, call: Call) -> None:
    known = draft.bookkeeping.earlier_requests
    known[key] = (*known.pop(key, ())[1 - _MOST_ALIKE :], call.id)
    if len(known) > 2 * _MOST_KEYS:
        draft.bookkeeping.earlier_requests = dict(islice(known.items(), _MOST_KEYS, None))
