"""What a recording holds of a reply: all of it, and no secret."""

import json
import struct

import pytest

from tests.support import api_replies
from tests.support.replaying import Recorded, body_of, request
from tests.support.reply_server import events
from toolwatch.gate.policy import Miss
from toolwatch.sources.replay.packing import Packer
from toolwatch.sources.replay.recorded import NotReplayable, read_recording

ASKED = request({"model": "m", "messages": [{"role": "user", "content": "Go."}]})
OF_THE_ENVIRONMENT = 'Zq7"xK2mP9é\\vL4nR8wT'
KEY = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


def stream(*chunks):
    return b"".join(events(*chunks).pieces)


def said(text, size):
    return stream(*(api_replies.chat_chunk(content=text[at : at + size]) for at in range(0, len(text), size)))


def asked_for(arguments, size):
    """Two calls, whose fragments take turns."""
    text = json.dumps(arguments)
    calls = [
        {"index": index, "function": {"arguments": text[at : at + size]}} | ({} if at else {"type": "function"})
        for at in range(0, len(text), size)
        for index in (0, 1)
    ]
    return stream(*(api_replies.chat_chunk(tool_calls=[call]) for call in calls))


def documents(body):
    return [json.loads(line[5:]) for line in body.splitlines() if line.startswith(b"data:")]


def unpacked(recorded):
    packer = Packer()
    return json.dumps([packer.unpack(it.metadata["packed"]) for it in recorded.events if it.type == "model_reply"])


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("api", api_replies.REPLIES)
def test_a_reply_comes_back_byte_for_byte(api, streamed):
    asked = request({"model": "m", "stream": streamed}, api)
    body = b"".join(api_replies.REPLIES[api](streamed).pieces)
    assert body_of(Recorded().exchange(asked, body).replay().answer(asked)) == body


def test_a_long_stream_comes_back_byte_for_byte():
    body = said('é "text": "\\" \n' * 300, 3) + asked_for({"content": 'a "b"\n' * 300}, 3)
    assert body_of(Recorded().exchange(ASKED, body).replay().answer(ASKED)) == body


@pytest.mark.parametrize("size", [1, 3, 7, 1000])
@pytest.mark.parametrize(
    "make",
    [
        lambda size: said(f"Use {OF_THE_ENVIRONMENT}, yes {OF_THE_ENVIRONMENT}", size),
        lambda size: asked_for({"password": OF_THE_ENVIRONMENT, "Authorization": f"Bearer {OF_THE_ENVIRONMENT}"}, size),
    ],
)
def test_a_secret_of_the_environment_is_put_back_from_its_variable(monkeypatch, make, size):
    monkeypatch.setenv("MY_SECRET", OF_THE_ENVIRONMENT)
    recorded = Recorded().exchange(ASKED, make(size))
    assert "MY_SECRET" in unpacked(recorded)
    assert not any(part in unpacked(recorded) for part in ("Zq7", "K2m", "mP9", "nR8", '\\"Z\\"'))
    assert documents(body_of(recorded.replay().answer(ASKED))) == documents(make(size))
    monkeypatch.delenv("MY_SECRET")
    assert recorded.replay().answer(ASKED) == Miss("its recorded reply held the secret in MY_SECRET, which is not set")


@pytest.mark.parametrize(
    "body",
    [
        said(f"It is {KEY}.", 3),
        said("DB_PASSWORD=hunter22\n", 2),
        asked_for({"password": "sesame"}, 4),
        asked_for({"file": f"first\n{KEY}"}, 4),
        {"content": [{"type": "tool_use", "input": {"api_key": "sesame"}}]},
        {"candidates": [{"content": {"parts": [{"text": KEY[:9]}, {"text": KEY[9:]}]}}]},
        {"prompt": {"variables": {"password": "sesame"}}},
        {"citations": ["first", KEY]},
        f"Bad key {KEY}".encode(),
        f": {KEY}\n\n".encode() + said("Hello.", 9),
        said("Hello.", 9) + f'data: {{"text": "{KEY}'.encode(),
    ],
)
def test_a_reply_with_any_other_secret_is_not_stored_and_is_a_miss(body):
    recorded = Recorded().exchange(ASKED, body)
    assert '"body"' not in unpacked(recorded)
    assert recorded.replay().answer(ASKED) == Miss("its recorded reply held a secret, and was not stored")


def test_tokens_and_signatures_are_no_secrets():
    body = {"logprobs": {"content": [{"token": "hunter22"}]}, "signature": f"a-{KEY}", "prompt_cache_key": KEY[4:]}
    assert json.loads(body_of(Recorded().exchange(ASKED, body).replay().answer(ASKED))) == body


def test_what_each_response_repeats_of_its_request_is_stored_once_or_not_at_all():
    setup = {"instructions": f"Sign in with {KEY}, é.", "tools": [{"name": "scan", "description": "Counts shelves."}]}
    asked, body = request({"model": "m", "input": "Go."} | setup, "responses"), stream(*[{"response": setup}] * 3)
    recorded = Recorded().exchange(asked, body).exchange(asked, body)
    assert KEY not in unpacked(recorded)
    assert unpacked(recorded).count("Counts shelves.") == 1
    replay = recorded.replay()
    assert body_of(replay.answer(asked)) == body_of(replay.answer(asked)) == body


def test_bedrocks_frames_come_back_as_they_were_or_not_at_all(monkeypatch):
    def frame(text):
        headers = b"\x0b:event-type\x07\0\x11contentBlockDelta"
        rest = headers + json.dumps({"delta": {"text": text}}).encode() + b"\xfe\xdc\xba\x98"
        return struct.pack(">III", 12 + len(rest), len(headers), 0) + rest

    monkeypatch.setenv("MY_SECRET", KEY)
    plain, secret = frame("Hel") + frame("lo."), frame(KEY[:5]) + frame(KEY[5:])
    replay = Recorded().exchange(ASKED, plain).exchange(ASKED, secret).replay()
    assert body_of(replay.answer(ASKED)) == plain
    assert isinstance(replay.answer(ASKED), Miss)


def test_a_stream_that_the_program_left_ends_in_an_error_and_one_that_was_interrupted_is_a_miss():
    recorded = Recorded().exchange(ASKED, said("Hello.", 9) + b"data: {", closed=True)
    first, last = documents(body_of(recorded.replay().answer(ASKED)))
    assert (first["choices"][0]["delta"]["content"], last["type"]) == ("Hello.", "error")
    assert recorded.replay(interrupted=True).answer(ASKED) == Miss("its recorded request got no whole reply")


def test_a_recording_that_has_lost_a_reply_is_refused():
    lines = Recorded().exchange(ASKED, {"n": 1}).exchange(ASKED, {"n": 2}).lines()
    with pytest.raises(NotReplayable, match="damaged: the reply in line 4"):
        read_recording(lines[:2] + lines[3:])
