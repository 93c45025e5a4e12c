"""The report in Chromium: a run's text loads nothing and runs nothing."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import events as e
from tests.support.browser import CHROMIUM, opened
from tests.support.cases import case, graded
from tests.support.pages import Parsed, page_of

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


class _Counting(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_error(404)

    def log_message(self, *args):
        pass


@pytest.fixture
def site():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Counting) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def hostile(site):
    url = f"http://127.0.0.1:{site.server_port}"
    return (
        f"\"'></title></style></pre><img src={url}/image><script>document.documentElement.dataset.ran=1</script>"
        f"<link rel=stylesheet href={url}/sheet><style>@import '{url}/import';</style>"
        f" ![]({url}/markdown) {{{{ 7*7 }}}}"
    )


@pytest.fixture
def show(tmp_path):
    def show(page, fragment=""):
        (tmp_path / "page.html").write_text(page, "utf-8")
        return Parsed(opened((tmp_path / "page.html").as_uri() + fragment))

    return show


def _run_full_of(text):
    tools = [{"name": text, "description": text, "parameters": {text: text}}]
    sent = {"model": text, "system": text, "tools": tools, "settings": {text: text}}
    return [
        e.began(text),
        *case(1, task=text, answer=text, result={text: [text]}, group=text, **sent),
        *case(2, 3, task=text + "2", error=text, group=text + "2", **sent),
        graded(text, "failed"),
        e.user_said(text),
        e.start(text, text, agent=text, **{text: text}),
        e.progress(text, text),
        e.stack(text, e.frame(text, 1, text, text)),
        e.failed(text, text, traceback=text),
        e.requested("cut", text),
        e.replied("cut", truncated=True, stop_reason=text, calls=[e.wants("never", text, path=text)]),
        e.printed(text),
        e.failed(None, text),
        e.ended(7, exit_code=1),
    ]


def test_hostile_text_stays_text_even_without_the_policy(site, hostile, show):
    page = page_of(*_run_full_of(hostile)).replace("Content-Security-Policy", "none")
    shown = show(page.replace("<details", "<details open"))
    assert shown.text.count(hostile) > 20
    assert not {"img", "script", "link"} & {tag for tag, _ in shown.elements}
    assert (site.asked, shown.values("data-ran"), shown.broken_links) == ([], [], set())


def test_the_policy_stops_markup_that_would_otherwise_load_and_run(site, hostile, show):
    page = page_of().replace("<main>", f"<main>{hostile}")
    assert (show(page).values("data-ran"), site.asked) == ([], [])
    assert show(page.replace("Content-Security-Policy", "none")).values("data-ran") == ["1"]
    assert {"/image", "/sheet", "/import"} <= set(site.asked)


def test_a_link_unfolds_its_row(show):
    rows = [attributes for tag, attributes in show(page_of(*case(1)), "#call-2").elements if tag == "details"]
    assert ["open" in row for row in rows] == [False, True, False]
