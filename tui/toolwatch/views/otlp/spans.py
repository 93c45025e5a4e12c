"""A run as one trace: a span for the run, and under it one for each tool call and model request."""

import json
import os
import re
import time
from itertools import groupby
from typing import Any

from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from toolwatch.core.feed.details import DONE, INTERRUPTED, RUNNING
from toolwatch.core.fold.fold import fold_checked, without_old_calls
from toolwatch.core.model.call import Call, Request
from toolwatch.core.model.run import UNLIMITED, Run
from toolwatch.protocol.events import StreamEvent, StreamEventType, cut_short, metadata_of
from toolwatch.protocol.payloads import RunStartMetadata
from toolwatch.values.json_data import as_number, portable
from toolwatch.values.text import keep_ends, plain
from toolwatch.views.wording import run_words

_VALUE_CHARS = 10_000
_KEPT_CALLS = 500  # Of those that were sent. A later request may still answer one, and a late child name its parent.
_EPOCH_TIMES_FROM = 1e9  # A transcript's times are seconds since 1970; a live run's count from the machine's start.
_RUN_EDGES = (StreamEventType.RUN_START, StreamEventType.RUN_END)
_CLASS_IN_TRACEBACK = re.compile(r"^  File .*\n(?: .*\n)*([\w.]+)(?::|$)", re.MULTILINE)
_CLASS_IN_MESSAGE = re.compile(r"([\w.]+(?:Error|Exception|Timeout))(?::|$)")
_HOST_AND_PORT = re.compile(r"(?:.*@)?\[?(.*?)\]?(?::(\d+))?")


class RunSpans:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._run = Run(UNLIMITED._replace(call_lines=1, console_lines=1, reply_chars=_VALUE_CHARS))
        self._root: Span | None = None
        self._to_epoch: float | None = None
        self._spans: dict[str, Span] = {}
        self._sent: set[str] = set()

    def add(self, events: list[StreamEvent]) -> None:
        for edge, group in groupby(events, lambda event: event.type if event.type in _RUN_EDGES else None):
            batch = list(group)
            if edge is StreamEventType.RUN_START:
                self._begin_run(batch[-1])
                continue
            self._run = fold_checked(self._run, batch)
            self._follow_calls()
            if edge is StreamEventType.RUN_END:
                self._end_run()

    def finish(self) -> None:
        if self._root is not None:
            self.add([cut_short()])

    def _begin_run(self, event: StreamEvent) -> None:
        self.finish()
        run = self._run = fold_checked(self._run, [event])
        began = self._to_epoch = None
        if event.timestamp is not None:
            began = event.timestamp + (run.clock_shift or 0.0)
            if (unix_time := as_number(metadata_of(event, RunStartMetadata).get("unix_time"))) is not None:
                self._to_epoch = unix_time - began
        self._root_span(began)

    def _root_span(self, began: float | None) -> Span:
        if self._root is None:
            carrier = {name: os.environ.get(name.upper(), "") for name in ("traceparent", "tracestate")}
            parent = TraceContextTextMapPropagator().extract(carrier, Context())
            self._root = self._tracer.start_span(self._run.title or "run", parent, start_time=self._ns(began))
        return self._root

    def _end_run(self) -> None:
        if self._root is not None:
            state, said = run_words.ending(self._run)
            if self._run.exit_code is not None:
                self._root.set_attribute("process.exit.code", self._run.exit_code)
            if state != DONE:
                self._root.set_status(StatusCode.ERROR, _text(self._run.error or said))
            self._root.end(self._ns(self._run.latest))
            self._root = None

    def _follow_calls(self) -> None:
        """A span is sent when it ends, so an inferred row that is taken away again leaves no trace."""
        for call in self._run.calls.values():
            if call.id in self._sent or (call.state == RUNNING and not call.begun):
                continue
            if call.id not in self._spans:
                self._spans[call.id] = self._start(call)
            if call.state != RUNNING:
                self._end(call, self._spans[call.id])
                self._sent.add(call.id)
        self._run = without_old_calls(self._run, _KEPT_CALLS)
        self._spans = {key: span for key, span in self._spans.items() if key in self._run.calls}
        self._sent &= self._spans.keys()

    def _start(self, call: Call) -> Span:
        began = call.ended if call.started is None else call.started
        parent = self._spans.get(call.parent or "") or self._root_span(began)
        return self._tracer.start_span(
            f"{_operation(call)} {call.name}",
            set_span_in_context(parent, Context()),
            SpanKind.CLIENT if call.request else SpanKind.INTERNAL,
            start_time=self._ns(began),
        )

    def _end(self, call: Call, span: Span) -> None:
        attributes = {
            "gen_ai.operation.name": _operation(call),
            "gen_ai.agent.name": call.agent,
            "toolwatch.group": call.group,
            **(_request_attributes(call, call.request) if call.request else _tool_attributes(call)),
        }
        if call.failed:
            attributes["error.type"] = _error_type(call)
            attributes["exception.stacktrace"] = call.traceback and _text(call.traceback)
            span.set_status(StatusCode.ERROR, _text(call.error or call.detail or call.state))
        span.set_attributes({name: value for name, value in attributes.items() if value is not None})
        span.end(self._ns(call.started if call.ended is None else call.ended))

    def _ns(self, moment: float | None) -> int:
        """A time on the run's clock as nanoseconds since the epoch. A source with no date is placed at the present."""
        if moment is None and (moment := self._run.latest) is None:
            return time.time_ns()
        if self._to_epoch is None:
            self._to_epoch = 0.0 if moment > _EPOCH_TIMES_FROM else time.time() - moment
        return round((moment + self._to_epoch) * 1e9)


def _operation(call: Call) -> str:
    return "chat" if call.request else "execute_tool"


def _error_type(call: Call) -> str:
    if call.state == INTERRUPTED:
        return INTERRUPTED
    if call.request and (call.request.status or 0) >= 400:
        return str(call.request.status)
    if classes := _CLASS_IN_TRACEBACK.findall(call.traceback or ""):
        return str(classes[-1])
    return found[1] if (found := _CLASS_IN_MESSAGE.match(call.error or "")) else "_OTHER"


def _tool_attributes(call: Call) -> dict[str, Any]:
    return {
        "gen_ai.tool.name": call.name,
        "gen_ai.tool.call.id": call.id,
        "gen_ai.tool.call.arguments": _value(call.arguments),
        "gen_ai.tool.call.result": _value(call.result),
        "toolwatch.inferred": call.inferred or None,
    }


def _request_attributes(call: Call, request: Request) -> dict[str, Any]:
    """Usage is given only here: receivers would count it twice if a parent span repeated it."""
    server = _HOST_AND_PORT.fullmatch(request.host) if request.host else None
    return {
        "gen_ai.provider.name": request.provider,
        "gen_ai.request.model": call.name,
        "gen_ai.response.model": request.reply_model,
        "gen_ai.response.id": request.response_id,
        "gen_ai.response.finish_reasons": [request.stop_reason] if request.stop_reason else None,
        "gen_ai.usage.input_tokens": request.input_tokens,
        "gen_ai.usage.output_tokens": request.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": request.cached_tokens,
        "gen_ai.response.time_to_first_chunk": request.first_token_s,
        "server.address": server and server[1],
        "server.port": int(server[2]) if server and server[2] else None,
        "http.response.status_code": request.status,
    }


def _value(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value and _text(value)
    return _text(json.dumps(portable(value, _VALUE_CHARS), ensure_ascii=False), 2 * _VALUE_CHARS)


def _text(text: str, limit: int = _VALUE_CHARS) -> str:
    return plain(keep_ends(text, limit))
