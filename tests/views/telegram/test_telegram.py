import logging
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from itertools import pairwise

import httpx
import pytest

from tests.support.bot_api import MESSAGE_ID, SILENCE, TOKEN, BotApi, refusal
from toolwatch.core.feed.config import StreamingConfig
from toolwatch.core.model.run import Run
from toolwatch.views.telegram import message as sending
from toolwatch.views.telegram.message import TelegramMessage, TelegramTarget

FINISHED = Run(over=True, exit_code=0)


class Clock:
    now = 0.0

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def api(monkeypatch):
    clock = Clock()
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(sending, "sleep", clock.sleep)
    monkeypatch.setattr(sending, "monotonic", lambda: clock.now)
    with BotApi(lambda: clock.now) as api:
        yield api


def started(api, latest, **target):
    warnings = []
    target = replace(TelegramTarget(TOKEN, "5", api.base_url), **target)
    message = TelegramMessage(target, StreamingConfig(), latest, warnings.append)
    message.start()
    return message, warnings


def follow(api, seconds, tool=lambda now: f"step_{now:.1f}", **target):
    """Follow a run that lasts `seconds` on the fake clock, with no call of `close`. Returns the warnings."""
    message, warnings = started(
        api, lambda: FINISHED if api.clock() >= seconds else Run(latest_tool=tool(api.clock())), **target
    )
    message._thread.join()
    return warnings


def gaps(api):
    return [later.time - earlier.time for earlier, later in pairwise(api.requests)]


def test_one_plain_message_is_edited_only_when_its_text_changes(api):
    assert follow(api, 60, lambda now: "web_search" if now < 30 else "<b>*x*") == []
    assert api.texts == ["🤔 Running web_search...", "🤔 Running <b>*x*...", "✓ Finished"]
    assert [request.method for request in api.requests] == ["sendMessage", "editMessageText", "editMessageText"]
    fields = api.requests[-1].fields
    assert (fields["chat_id"], fields["message_id"], "parse_mode" in fields) == ("5", str(MESSAGE_ID), False)


@pytest.mark.parametrize(
    ("target", "interval"),
    [({}, 1.5), ({"chat_id": "-100"}, 3), ({"chat_id": "@news"}, 3), ({"chat_id": "-100", "min_interval": 7}, 7)],
)
def test_edits_keep_their_distance(api, target, interval):
    follow(api, 10, **target)
    assert interval - 1e-6 <= min(gaps(api)) <= max(gaps(api)) < interval + 0.2


@pytest.mark.filterwarnings("ignore:.*retry_after")
def test_retry_after_is_obeyed_and_the_outcome_still_arrives(api):
    api.script[1] = refusal(429, "Too Many Requests: retry after 40", retry_after=40)
    assert follow(api, 10) == []
    assert gaps(api)[1] >= 40
    assert api.texts[2:] == ["✓ Finished"]


@pytest.mark.filterwarnings("ignore:.*retry_after")
def test_close_outwaits_a_retry_after_on_the_last_edit(api, monkeypatch):
    api.script[0] = refusal(429, "Too Many Requests: retry after 40", retry_after=40)
    refused, closing, tick = threading.Event(), threading.Event(), sending.sleep
    monkeypatch.setattr(sending, "sleep", lambda s: (api.requests and (refused.set(), closing.wait()), tick(s)))
    message, warnings = started(api, lambda: FINISHED)
    refused.wait()
    join = message._thread.join
    monkeypatch.setattr(message._thread, "join", lambda seconds: seconds > 40 and (closing.set(), join()))
    message.close()
    closing.set()
    assert (warnings, api.texts) == ([], ["✓ Finished"] * 2)


def test_a_group_that_has_moved_gets_a_new_message(api):
    api.script[1] = refusal(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=-1007)
    assert (follow(api, 10), api.texts[-1]) == ([], "✓ Finished")
    sent = [(request.method, request.fields["chat_id"]) for request in api.requests[2:4]]
    assert sent == [("sendMessage", "-1007"), ("editMessageText", "-1007")]


@pytest.mark.parametrize("answer", [(200, "<html>"), (403, "<html>"), (200, "{}"), (200, "[]")])
def test_an_answer_that_is_not_the_bot_apis_is_outlasted(api, answer):
    api.script[1] = answer
    assert (len(follow(api, 10)), api.texts[-1]) == (1, "✓ Finished")


def test_a_tracer_of_httpx_does_not_see_the_token(api, monkeypatch):
    seen, send = [], httpx.AsyncHTTPTransport.handle_async_request

    def traced(transport, request):
        seen.append(f"{request.url} {request.url.path} {request!r}")
        return send(transport, request)

    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", traced)
    assert (follow(api, 0), api.texts) == ([], ["✓ Finished"])
    assert "sendMessage" in seen[0] and "secret" not in seen[0]


def test_not_modified_is_no_failure(api):
    api.script[1] = refusal(400, "Bad Request: message is not modified: the content is the same")
    assert (follow(api, 5), api.texts[-1]) == ([], "✓ Finished")


def test_a_bad_token_is_one_warning_and_one_request(api):
    assert follow(api, 10, token="1:wrong") == ["Telegram: nothing more is sent: the token was refused (Unauthorized)"]
    assert len(api.requests) == 1


def test_an_outage_is_one_warning_without_the_token_and_is_outlasted(api):
    api.script = dict.fromkeys((1, 2, 3), (502, f"no upstream for /bot{TOKEN.replace(':', '%3A')}/editMessageText"))
    (warning,) = follow(api, 60)
    assert "cannot be reached" in warning and "secret" not in warning
    assert gaps(api)[1] < gaps(api)[2] < gaps(api)[3]
    assert api.texts[-1] == "✓ Finished"


def test_a_dead_network_is_given_up_on_close(api):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        message, warnings = started(api, Run, base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/bot")
        message.close(60)
    assert len(warnings) == 1 and "cannot be reached" in warnings[0]


def test_close_leaves_a_server_that_never_answers(api):
    api.script[0] = SILENCE
    message, warnings = started(api, Run)
    api.asked.wait()
    message.close(0)
    api.stopping.set()
    message._thread.join()
    assert warnings == ["Telegram: the last edit was not accepted within 0 s"]


def test_close_cuts_a_long_interval_short_and_tries_the_last_edit_twice(api, monkeypatch):
    api.script[1] = refusal(502, "Bad Gateway")
    resume, tick = threading.Event(), sending.sleep
    monkeypatch.setattr(sending, "sleep", lambda seconds: (api.requests and resume.wait(), tick(seconds)))
    message, _ = started(api, Run, min_interval=600)
    api.asked.wait()
    message.close(0)
    resume.set()
    message._thread.join()
    assert api.texts == ["🤔 Thinking...", "✗ Stopped before the end", "✗ Stopped before the end"]
    assert gaps(api)[0] < 0.3


def test_the_scripts_log_has_its_own_requests_and_none_of_ours(api, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    for name in ("httpx", "httpcore", "telegram"):
        caplog.set_level(logging.DEBUG, name)
        monkeypatch.setattr(logging.getLogger(name), "propagate", True)  # Importing PraisonAI switches it off.
    api.script[1] = (502, "not JSON")
    follow(api, 5)
    assert caplog.records == []
    httpx.post(f"{api.base_url}/mine", data={"text": "hi"})
    assert "/bot/mine" in caplog.text


def python(code):
    prelude = (
        "import sys\n"
        "from toolwatch.core.feed.config import StreamingConfig\n"
        "from toolwatch.core.model.run import Run\n"
        "from toolwatch.views.telegram.message import TelegramMessage, TelegramTarget\n"
        "assert 'telegram' not in sys.modules\n"
        "def message(url):\n"
        f"    target = TelegramTarget({TOKEN!r}, '5', url)\n"
        "    return TelegramMessage(target, StreamingConfig(), lambda: Run(over=True), print)\n"
    )
    return subprocess.run([sys.executable, "-c", prelude + code], capture_output=True, text=True, timeout=60)


def test_it_sends_after_the_exit_hooks_of_thread_pools_have_run(api):
    url = api.base_url.replace("127.0.0.1", "localhost")
    done = python(
        f"import concurrent.futures.thread as pools; m = message({url!r}); pools._python_exit(); m.start(); m.close(60)"
    )
    assert (done.stdout, done.stderr, api.texts) == ("", "", ["✓ Finished"])


def test_a_name_lookup_that_hangs_does_not_hold_the_exit(api):
    done = python(
        "import socket, threading; asked = threading.Event()\n"
        "socket.getaddrinfo = lambda *args, **options: (asked.set(), threading.Event().wait())\n"
        f"m = message({api.base_url.replace('127.0.0.1', 'localhost')!r}); m.start(); asked.wait(); m.close(0)"
    )
    assert (done.returncode, done.stderr, done.stdout.count("Telegram:")) == (0, "", 1)


def test_a_missing_extra_is_named_at_once(api):
    done = python(f"sys.modules['telegram'] = None; message({api.base_url!r})")
    assert done.stderr.endswith("python-telegram-bot: install toolwatch with its extra, 'toolwatch[telegram]'\n")
