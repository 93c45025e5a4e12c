"""A held request under gevent and Trio. Its verdict comes only once another greenlet or task has run."""

import sys

import pytest

VIEWER = """
import _thread, types, httpx
from toolwatch.probe.boot import attaching
from toolwatch.probe.hooking.patches import Patches
from toolwatch.probe.http import verdict_wait
from toolwatch.probe.link.controls import obey
from toolwatch.probe.link.gate import gate
from toolwatch.probe.link.viewer import viewer
from toolwatch.protocol.controls import Verdict

in_real_thread = _thread.start_new_thread
viewer.link, gate.fails_closed = types.SimpleNamespace(send_http=lambda step: None, flush=lambda: None), True
verdict_wait._LOOK_S = 600  # Only the verdict can wake the request.
attaching.attach("httpx", Patches())
def answer():
    in_real_thread(obey, (Verdict(*gate.waiting, {"status": 200, "headers": {}, "body": "given"}),))
"""

GEVENT = """
import gevent.monkey
gevent.monkey.patch_all(thread=False, ssl=False)
held = gevent.spawn(httpx.post, sys.argv[1], json={"messages": []})
while not gate.waiting:
    gevent.idle()
answer()
print(held.get().text)
"""

TRIO = """
import trio
async def post():
    async with httpx.AsyncClient() as client:
        print((await client.post(sys.argv[1], json={"messages": []})).text)
async def main():
    async with trio.open_nursery() as nursery:
        nursery.start_soon(post)
        while not gate.waiting:
            await trio.lowlevel.checkpoint()
        answer()
trio.run(main)
"""


@pytest.mark.parametrize(("library", "program"), [("gevent", GEVENT), ("trio", TRIO)], ids=["gevent", "trio"])
def test_a_hold_stops_only_its_request(project, api, library, program):
    pytest.importorskip(library)
    ran = project.run([sys.executable, project.script(VIEWER + program), api.url + "/v1/chat/completions"])
    assert (ran.stdout, ran.stderr, api.requests) == (b"given\n", b"", [])
