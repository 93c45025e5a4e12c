import socket
import sys
import threading

import pytest
from opentelemetry import trace
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.support.collector import STATUS_ERROR, attributes, collector
from tests.support.events import began, done, ended, failed, replied, requested, start, tool_result, wants
from toolwatch.protocol.checking import checked
from toolwatch.usage_error import UsageError
from toolwatch.views.otlp import SpanExport
from toolwatch.views.otlp import collector as collector_module

MORNING = 1_770_000_000


@pytest.fixture(autouse=True)
def no_export_outlives_its_test():
    """An export that was given up goes on retrying, and its use of `random` would disturb a property-based test."""
    yield
    for thread in threading.enumerate():
        if thread.name == "toolwatch-otlp":
            thread.join()


@pytest.fixture
def server():
    with collector() as running:
        yield running


def began_at(unix_time, at=0.0, title="agent.py"):
    event = began(title, at)
    event.metadata = {"unix_time": unix_time}
    return event


def export(url, events):
    warnings, spans = [], SpanExport(url)
    spans.start(warnings.append)
    for event in events:
        spans.add(checked(event))
    spans.close()
    return warnings


def by_name(server):
    return {span.name: span for span in server.spans}


def seconds(span):
    return round(span.start_time_unix_nano / 1e9 - MORNING, 3), round(span.end_time_unix_nano / 1e9 - MORNING, 3)


def test_calls_and_requests_are_nested_spans_with_their_status_and_wall_times(server, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-team=blue")
    global_provider = trace.get_tracer_provider()
    events = [
        began_at(MORNING, at=50.0),
        start("1", "research", at=51.0, agent="planner", topic="tea"),
        requested("r", "gpt-5", at=52.0, parent="1", provider="openai"),
        replied("r", at=53.5, input_tokens=100, cached_tokens=60, output_tokens=7),
        start("2", "fetch", at=54.0, parent="1"),
        failed("2", "timed out", at=55.0),
        done("1", {"found": 3}, at=56.0),
        start("3", "hang", at=57.0),
        ended(58.0, exit_code=130),
    ]
    assert export(server.url, events) == []
    spans = by_name(server)
    root, research, chat = spans["agent.py"], spans["execute_tool research"], spans["chat gpt-5"]
    fetch, hang = spans["execute_tool fetch"], spans["execute_tool hang"]
    assert len(server.spans) == 5 and len({span.trace_id for span in server.spans}) == 1
    assert [span.parent_span_id for span in (research, chat, fetch)] == [root.span_id, *[research.span_id] * 2]
    assert [seconds(span) for span in (root, research, chat)] == [(0, 8), (1, 6), (2, 3.5)]
    assert attributes(research) == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.agent.name": "planner",
        "gen_ai.tool.name": "research",
        "gen_ai.tool.call.id": "1",
        "gen_ai.tool.call.arguments": '{"topic": "tea"}',
        "gen_ai.tool.call.result": '{"found": 3}',
    }
    usage = {key.removeprefix("gen_ai.usage."): count for key, count in attributes(chat).items() if "usage" in key}
    assert usage == {"input_tokens": 100, "cache_read.input_tokens": 60, "output_tokens": 7}
    assert attributes(chat)["gen_ai.provider.name"] == "openai"
    assert (research.status.code, fetch.status.code, fetch.status.message) == (0, STATUS_ERROR, "timed out")
    assert (hang.status.code, attributes(hang)["error.type"]) == (STATUS_ERROR, "interrupted")
    assert server.requests[0][1]["x-team"] == "blue"
    assert trace.get_tracer_provider() is global_provider


def test_an_inferred_call_is_a_span_only_once_it_was_answered(server):
    events = [
        requested("a", at=1.0),
        replied("a", at=2.0, calls=[wants("c1", "search")]),
        requested("b", at=4.0, previous_id="a", messages=[tool_result("c1", "found")]),
        replied("b", at=5.0, calls=[wants("c2", "final_answer")]),
    ]
    export(server.url.removesuffix("/v1/traces"), [began_at(MORNING), *events, ended(6.0)])
    spans = by_name(server)
    assert sorted(spans) == ["agent.py", "chat gpt-5", "execute_tool search"]
    assert attributes(spans["execute_tool search"])["toolwatch.inferred"] is True
    assert seconds(spans["execute_tool search"]) == (2, 4) and server.requests[0][0] == "/v1/traces"


def test_each_run_of_a_file_is_a_trace_at_its_own_time(server):
    first = [began_at(MORNING, 9.0, "one"), start("1", "a", at=10.0), done("1", at=11.0), ended(12.0)]
    second = [began_at(MORNING + 100, 3.0, "two"), start("2", "b", at=4.0)]
    export(server.url, first + second)
    spans = by_name(server)
    assert (seconds(spans["execute_tool a"]), seconds(spans["execute_tool b"])) == ((1, 2), (101, 101))
    assert spans["one"].trace_id != spans["two"].trace_id == spans["execute_tool b"].trace_id


def test_a_transcripts_times_are_already_dates(server):
    export(server.url, [start("1", at=MORNING + 1.0), done("1", "\ud800\x1b[2J", at=MORNING + 2.0)])
    assert seconds(by_name(server)["execute_tool scan"]) == (1, 2)


def test_no_span_is_lost_or_repeated_in_a_long_run(server):
    keys = [str(number) for number in range(2_600)]
    events = [event for key in keys[:1_400] for event in (start(key, parent="outer"), done(key))]
    export(server.url, [began(), start("outer", "outer"), *events, *map(start, keys[1_400:]), ended()])
    scans = [span for span in server.spans if span.name == "execute_tool scan"]
    assert sorted(attributes(span)["gen_ai.tool.call.id"] for span in scans) == sorted(keys)
    outer = by_name(server)["execute_tool outer"].span_id
    assert sum(span.parent_span_id == outer for span in scans) == 1_400


RUN = [began(), *(event for key in map(str, range(300)) for event in (start(key), done(key))), ended()]


def test_a_dead_collector_is_one_warning_and_is_not_waited_for(monkeypatch, capfd):
    monkeypatch.setattr(collector_module, "_PATIENCE_S", 1e6)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        warnings = export(f"http://{address}", RUN)
    assert warnings == [f"Not all spans reached {address}: Connection refused"]
    assert capfd.readouterr() == ("", "")


def test_a_collector_that_refuses_is_one_warning_with_its_reason(server):
    server.status = 401
    [warning] = export(server.url, RUN)
    assert "401" in warning


def test_a_refused_batch_costs_only_itself(server):
    server.first_statuses = [500]
    [warning] = export(server.url, RUN)
    assert "500" in warning and len(server.spans) == 301 - 100


def test_spans_wait_while_the_collector_is_down(server, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "0.7")  # Too short for the SDK to try again itself.
    server.first_statuses = [503]
    assert len(export(server.url, RUN)) == 1
    assert len({span.span_id for span in server.spans}) == 301


def test_rejected_spans_are_one_warning(server):
    partial = {"rejected_spans": 3, "error_message": "too old"}
    server.answer = ExportTraceServiceResponse(partial_success=partial).SerializeToString()
    [warning] = export(server.url, RUN)
    assert warning.endswith("it rejected 3: too old")


@pytest.mark.parametrize(("name", "value"), [("OTEL_SDK_DISABLED", "true"), ("OTEL_TRACES_SAMPLER", "always_off")])
def test_switching_the_programs_tracing_off_does_not_stop_the_export(server, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert (export(server.url, [began(), start("1"), done("1"), ended()]), len(server.spans)) == ([], 2)


def test_a_reply_gives_its_id_and_why_it_stopped(server):
    export(server.url, [requested("r"), replied("r", stop_reason="length", response_id="chatcmpl-1")])
    found = attributes(by_name(server)["chat gpt-5"])
    reasons = [reason.string_value for reason in found["gen_ai.response.finish_reasons"].values]
    assert (found["gen_ai.response.id"], reasons) == ("chatcmpl-1", ["length"])


def test_traceparent_is_the_runs_parent(server, monkeypatch):
    monkeypatch.setenv("TRACEPARENT", f"00-{'ab' * 16}-{'cd' * 8}-00")
    export(server.url, [began(), ended()])
    assert [(span.trace_id.hex(), span.parent_span_id.hex()) for span in server.spans] == [("ab" * 16, "cd" * 8)]


@pytest.mark.parametrize(
    ("host", "address", "port"),
    [("[::1]:8080", "::1", 8080), ("localhost:80", "localhost", 80), ("a.ai", "a.ai", None)],
)
def test_a_servers_port_is_apart_from_its_address(server, host, address, port):
    export(server.url, [requested("r", host=host), replied("r")])
    found = attributes(by_name(server)["chat gpt-5"])
    assert (found["server.address"], found.get("server.port")) == (address, port)


@pytest.mark.parametrize(
    ("error", "traceback", "kind"),
    [
        ("KeyError: 'x'", None, "KeyError"),
        ("none left", 'Traceback:\n  File "a.py", line 1\n    buy()\nshop.SoldOut: none left\n', "shop.SoldOut"),
        ("Error: no such file", None, "_OTHER"),
    ],
)
def test_the_error_type_is_the_exceptions_class(server, error, traceback, kind):
    failure = failed("1", error)
    failure.metadata = {"traceback": traceback}
    export(server.url, [start("1"), failure])
    assert attributes(by_name(server)["execute_tool scan"])["error.type"] == kind


def test_a_collector_that_hangs_is_given_up(server, monkeypatch):
    monkeypatch.setattr(collector_module, "_PATIENCE_S", 0.0)
    server.answering.clear()
    [warning] = export(server.url, RUN)
    assert warning.endswith("does not answer")


@pytest.mark.parametrize("url", ["localhost:4318", "grpc://localhost", "http://", "http://localhost:port", "http://["])
def test_a_bad_address_is_refused(url):
    with pytest.raises(UsageError, match="http or https address"):
        SpanExport(url)


def test_a_missing_sdk_is_named_with_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "opentelemetry.sdk.trace", None)
    with pytest.raises(UsageError, match=r"toolwatch\[otlp\]"):
        SpanExport("http://127.0.0.1:1")
