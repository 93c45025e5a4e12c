"""`--fail-on-error` and `--otlp`, through the real command."""

import socket
import time

import pytest

from tests.support.collector import STATUS_ERROR, attributes, collector

SCRIPT = """
@tracked
def fetch(api_key):
    raise OSError("refused " + api_key)

@tracked
def research():
    try:
        fetch("q7Zr2-walnut")
    except OSError:
        pass

research()
sys.exit(int(sys.argv[1]))
"""


@pytest.mark.parametrize(("own_code", "code"), [(0, 1), (3, 3)])
def test_a_failed_call_fails_a_run_that_would_have_passed(project, own_code, code):
    assert project.piped("run", "--fail-on-error", project.script(SCRIPT), own_code).returncode == code
    assert project.piped("summary", "--fail-on-error").returncode == 1


def test_a_run_with_no_failed_call_passes(project):
    script = project.script("with tool_call('scan', {}): pass")
    assert project.piped("run", "--fail-on-error", script).returncode == 0
    assert project.piped("summary", "--fail-on-error").returncode == 0


def test_a_run_and_its_recording_give_the_same_masked_spans_at_the_same_times(project):
    before = time.time_ns()
    with collector() as live, collector() as replayed:
        env = {"OTEL_EXPORTER_OTLP_HEADERS": "x-team=blue"}
        project.piped("run", "--otlp", live.url, project.script(SCRIPT), 0, env=env, check=True)
        after = time.time_ns()
        project.piped("view", "--otlp", replayed.url, check=True)
    fetch, research, root = sorted(live.spans, key=lambda span: -span.start_time_unix_nano)
    assert (fetch.parent_span_id, research.parent_span_id) == (research.span_id, root.span_id)
    assert (fetch.status.code, fetch.status.message) == (STATUS_ERROR, "OSError: refused ***")
    assert attributes(fetch)["gen_ai.tool.call.arguments"] == '{"api_key": "***"}'
    assert before < fetch.start_time_unix_nano < after and live.requests[0][1]["x-team"] == "blue"

    def outline(spans):
        return sorted((span.name, span.start_time_unix_nano, span.end_time_unix_nano) for span in spans)

    assert outline(replayed.spans) == outline(live.spans)


def test_a_dead_collector_is_one_warning(project):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        ran = project.piped("run", "--otlp", f"http://127.0.0.1:{unused.getsockname()[1]}", project.script(SCRIPT), 0)
    assert ran.returncode == 0 and ran.stderr.count(b"Connection refused") == 1
