"""The draft of a run while one batch is folded: what tool calls and model requests have in common."""

from copy import copy
from dataclasses import replace

from toolwatch.core.feed.details import DONE, ERROR, INTERRUPTED, to_display_line
from toolwatch.core.fold.conversation_totals import ConversationCounter
from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.group import FAILED, Group
from toolwatch.core.model.output import Output
from toolwatch.core.model.run import SLOWEST, Run
from toolwatch.core.model.statistics import Statistics
from toolwatch.core.model.time_totals import MODEL, OTHER, PERSON, STARTUP, TOOLS
from toolwatch.protocol.events import StreamEvent, metadata_of
from toolwatch.protocol.payloads import StartMetadata
from toolwatch.values.text import keep_ends, plain

_MOST_NAMES = 1_000
_OTHER_NAMES = "(others)"
_RECENT_SUCCESSES = 100  # Held even when failures fill the limit: they are in the feed, and may be ended twice.


class Draft:
    """Owns a copy of a run. A call is copied the first time that the batch changes it, and only then."""

    def __init__(self, run: Run) -> None:
        self.run = copied = copy(run)
        copied.calls, copied.lines, copied.questions = run.calls.copy(), run.lines.copy(), run.questions.copy()
        copied.running, copied.running_requests = run.running.copy(), run.running_requests.copy()
        copied.successes, copied.failures = run.successes.copy(), run.failures.copy()
        copied.unanswered, copied.console = run.unanswered.copy(), run.console.copy()
        self.bookkeeping = copied.bookkeeping = run.bookkeeping.copy()
        copied.timing, copied.statistics = run.timing.copy(), run.statistics.copy()
        copied.held_groups, copied.group_outcomes = run.held_groups.copy(), run.group_outcomes.copy()
        copied.held = run.held.copy()
        copied.conversations = run.conversations.copy()
        self.conversations = ConversationCounter(copied)
        self._own_calls: dict[str | None, Call] = {}
        self._own_statistics: set[tuple[str, str]] = set()

    def edit(self, key: str | None) -> Call | None:
        """The call with this id, safe to change."""
        call = self._own_calls.get(key)
        if call is None and key is not None and (shared := self.run.calls.get(key)):
            call = self._own_calls[key] = self.run.calls[key] = shared.copy()
        return call

    def statistics_of(self, call: Call) -> Statistics:
        """The figures for the call's tool or model, safe to change."""
        held, key = self.run.statistics, (call.kind, call.name)
        if key not in held and len(held) >= _MOST_NAMES:
            key = (call.kind, _OTHER_NAMES)
        if key not in self._own_statistics:
            self._own_statistics.add(key)
            held[key] = held[key].copy() if key in held else Statistics(key[1])
        return held[key]

    def add(self, key: str, name: str) -> Call:
        run = self.run
        call = run.calls[key] = self._own_calls[key] = Call(key, name, run.calls_made)
        call.ends_before = self.bookkeeping.calls_ended
        run.running[key] = None
        run.calls_made += 1
        run.shape += 1
        return call

    def attribute(self, call: Call, event: StreamEvent) -> None:
        """Give a call the agent, group and process of an event, unless it has them."""
        run, metadata = self.run, metadata_of(event, StartMetadata)
        if call.agent is None and event.agent_id is not None:
            call.agent = to_display_line(event.agent_id)
            if call.agent not in run.agents and len(run.agents) < 2:
                run.agents |= {call.agent}
        if call.group is None and metadata.get("group"):
            call.group = to_display_line(metadata["group"])
            self.group(call.group)
            if call.group not in run.groups and len(run.groups) < 2:
                run.groups |= {call.group}
        if call.pid is None:
            call.pid = metadata.get("pid")

    def group(self, name: str) -> Group:
        """The group of this name, made if it is new. Past the limit, older ones go, and those that failed go last."""
        groups, limit = self.run.held_groups, self.run.limits.finished_calls
        if name not in groups and len(groups) > 2 * limit:
            for old in sorted(groups.values(), key=lambda group: group.outcome == FAILED)[:limit]:
                del groups[old.name]
        return groups.setdefault(name, Group(name))

    def place(self, call: Call, parent_id: str | None, now: float | None) -> None:
        """Mark a call as begun, under its parent."""
        call.begun, call.started, call.last_active, call.parent = True, now, now, parent_id
        self.run.shape += 1
        if parent_id is not None and (parent := self.run.calls.get(parent_id)):
            if parent.begun and parent.number < call.number:
                call.depth = parent.depth + 1
            else:
                call.parent = None  # A call cannot be its own parent, or have one that began later.
        self.conversations.assign_call(call)

    def finish(self, call: Call, state: str, now: float | None) -> None:
        run = self.run
        call.state, call.ended, call.end_number = state, now, self.bookkeeping.calls_ended
        del run.running[call.id]
        (run.successes if state == DONE else run.failures).append(call.id)
        self.bookkeeping.calls_ended += 1
        run.last_ended = call.id
        self.conversations.count_end(call)
        run.shape += 1
        figures = self.statistics_of(call)
        figures.calls += 1
        figures.failures += state == ERROR
        figures.inferred += call.inferred
        if (duration := call.duration) is not None:
            figures.add_duration(duration / call.batch_size)  # The calls of a batch share its time.
            self.rank(call)
        if call.parent in run.running and (parent := self.edit(call.parent)):
            # An interruption does not count as activity, so a silent parent stays silent.
            active = call.last_active if state == INTERRUPTED and not call.request else now
            if active is not None:
                parent.last_active = max(parent.last_active or active, active)
        if len(run.successes) + len(run.failures) > run.limits.finished_calls:
            spare = len(run.successes) > min(_RECENT_SUCCESSES, run.limits.finished_calls // 2)
            self.remove((run.successes if spare or not run.failures else run.failures).popleft())
            run.dropped += 1

    def rank(self, call: Call) -> None:
        """Add a finished call to the slowest, if it is one. That list is outside the budget, so it holds no results."""
        run = self.run
        slowest = run.slowest_requests if call.request else run.slowest
        if call.duration is None or call.batch_size > 1:
            return
        if len(slowest) == SLOWEST and call.duration <= (slowest[-1].duration or 0.0) and call.id != slowest[-1].id:
            return
        request = call.request and Request(number=call.request.number)
        entry = replace(call, request=request, output=Output(), result=None, traceback=None, stack=None)
        by_id = {other.id: other for other in (*slowest, entry)}
        ranked = tuple(sorted(by_id.values(), key=lambda other: -(other.duration or 0.0))[:SLOWEST])
        if call.request:
            run.slowest_requests = ranked
        else:
            run.slowest = ranked

    def remove(self, key: str) -> None:
        run = self.run
        call = run.calls.pop(key)
        self.bookkeeping.call_bytes -= call.output.size + call.value_bytes
        run.shape += 1
        run.lines.pop(key, None)
        run.running.pop(key, None)
        self._own_calls.pop(key, None)

    def mark_active(self, key: str | None, now: float | None) -> None:
        if now is not None and key in self.run.running and (call := self.edit(key)):
            call.last_active = now

    def update_activity(self, now: float | None) -> None:
        """Call after anything starts or ends. Where activities overlap, the model counts, then tools, then a person."""
        run, totals = self.run, self.run.timing
        blocked = sum(question.call is not None for question in run.questions.values()) if run.questions else 0
        blocked += sum(run.calls[key].parent is not None for key in run.held) if run.held else 0
        if len(run.running_requests) > len(run.held):
            activity = MODEL
        elif totals.working > blocked:
            activity = TOOLS
        elif run.questions or run.held:
            activity = PERSON
        else:
            activity = STARTUP if run.calls_made == self.bookkeeping.calls_before else OTHER
        totals.switch(activity, self.wall_s(now))

    def wall_s(self, now: float | None) -> float:
        run = self.run
        time = run.latest if now is None else now
        return 0.0 if time is None or run.started is None else time - run.started

    def held_text(self, text: str | None, chars: int | None = None) -> str | None:
        """Text as it is kept: plain, and cut to the limit on a line."""
        chars = chars or self.run.limits.line_chars
        return None if text is None else keep_ends(plain(keep_ends(text, 4 * chars)), chars)
