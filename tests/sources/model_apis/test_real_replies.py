"""Replies recorded from the providers. They lie beside the repository, and these tests skip without them."""

import json
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.reply_server import Reply
from toolwatch.protocol.recognising import recognise

FILES = sorted((Path(__file__).parents[4] / "shared" / "model_replies").glob("*.json"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_real_reply_has_its_outcome_and_its_tokens(exchanges, path):
    for recorded in json.loads(path.read_text()):
        api, _ = recognise(urlsplit(recorded["url"]).path, json.dumps(recorded["request"]).encode)
        reply = Reply([recorded["body"].encode()], status=recorded["status"])
        request = exchanges.make(api, recorded["request"], reply, url=recorded["url"])
        found = {"state": request.state, **request.end}
        expected = {name: value for name, value in recorded["expected"].items() if name == "state" or "tokens" in name}
        assert {name: found.get(name) for name in expected} == expected
