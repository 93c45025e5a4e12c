"""A key that is in no variable of the environment, and that the provider's error quotes."""

import pytest

from tests.support.reply_server import whole
from toolwatch.probe.http.api_keys import keys_in

KEY = "Uy5tEa1vOi7Sx4Pn"
REQUESTS = {
    "openai": """
import contextlib, openai
with contextlib.suppress(openai.AuthenticationError):
    openai.OpenAI(api_key=key, base_url=sys.argv[1] + "/v1").chat.completions.create(**body)""",
    "requests": "import requests; requests.post(url, json=body, headers={b'X-Api-Key': key.encode()})",
    "urllib": """
import json, urllib.request
try:
    urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), {"api-key": key}))
except OSError as error:
    error.read()""",
    "aiohttp": """
import aiohttp, asyncio
async def main():
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {key}"}) as session:
        await (await session.post(url, json=body, headers=[("a", "b")])).read()
asyncio.run(main())""",
}


@pytest.mark.parametrize("client", REQUESTS)
def test_the_key_of_a_request_is_masked_in_its_error(project, api, client):
    api.replies = [whole({"error": {"message": f"Not valid: {KEY}"}}, 401)]
    given = f"key, url, body = {KEY!r}, sys.argv[1] + '/v1/chat/completions', dict(model='m', messages=[])\n"
    done = project.piped("run", "--record", "run.jsonl", project.script(given + REQUESTS[client]), api.url)
    assert (done.returncode, project.summary()["requests"][0]["error"]) == (0, "Not valid: ***")
    assert not project.recorded(KEY)


def test_stand_ins_signatures_and_other_headers_are_no_keys():
    signature = f"AWS4-HMAC-SHA256 Credential=a, SignedHeaders=host, Signature={KEY}"
    headers = [("authorization", "Bearer ollama"), ("authorization", signature), ("idempotency-key", KEY)]
    assert keys_in(headers) == []
