"""Amazon Bedrock through the real boto3, on loopback. `make compat` runs this with urllib3 1 and 2."""

import base64
import json

import pytest

from tests.support.api_replies import CALL, REASONING, TEXT, anthropic
from tests.support.bedrock_frames import FRAMES, USAGE, USE, frame
from tests.support.reply_server import CUT, Reply, whole
from toolwatch.probe.link.gate import gate
from toolwatch.probe.link.viewer import viewer

boto3 = pytest.importorskip("boto3")

ASKED = {"modelId": "us.m-v1:0", "messages": [{"role": "user", "content": [{"text": "Hello"}]}]}


def streamed(frames, *after):
    """In pieces that end anywhere in a frame."""
    body = b"".join(frames)
    pieces = [body[at : at + 7] for at in range(0, len(body), 7)]
    return Reply([*pieces, *after], "application/vnd.amazon.eventstream")


@pytest.fixture
def bedrock(api, monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for variable in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(variable, str(tmp_path / "none"))
    session = boto3.Session(aws_access_key_id="id", aws_secret_access_key="made-up", region_name="us-east-1")
    return session.client("bedrock-runtime", endpoint_url=api.url)


def assert_is_whole(row, stream):
    assert (row.state, row.reasoning, row.text) == ("done", REASONING, TEXT)
    assert (row.start["model"], row.start["stream"], row.end["calls"]) == ("us.m-v1:0", stream, [{"id": "c1"} | CALL])
    assert [row.end[name] for name in ("input_tokens", "cached_tokens", "output_tokens")] == [100, 40, 20]
    assert "unreadable" not in row.end


def test_converse_with_a_retry(api, seen, bedrock):
    thought, use = {"reasoningText": {"text": REASONING}}, USE | {"input": CALL["arguments"]}
    message = {"role": "assistant", "content": [{"reasoningContent": thought}, {"text": TEXT}, {"toolUse": use}]}
    api.replies = [
        whole({"message": "Slow down."}, 429, x_amzn_errortype="ThrottlingException"),
        whole({"output": {"message": message}, "stopReason": "tool_use", "usage": USAGE}),
    ]
    assert bedrock.converse(**ASKED)["output"]["message"] == message
    throttled, row = seen()
    assert throttled.error == "Slow down."
    assert_is_whole(row, stream=False)


def test_converse_stream(api, seen, bedrock):
    api.replies = [streamed(FRAMES)]
    assert len(list(bedrock.converse_stream(**ASKED)["stream"])) == len(FRAMES)
    [row] = seen()
    assert_is_whole(row, stream=True)


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (streamed([*FRAMES[:3], frame("throttlingException", {"message": "Too fast."}, "exception")]), "Too fast."),
        (streamed([*FRAMES[:3], FRAMES[3][:20]], CUT), "Error"),
    ],
    ids=["exception", "cut"],
)
def test_a_stream_that_fails(api, seen, bedrock, reply, error):
    api.replies = [reply]
    with pytest.raises(Exception, match=r".*"):
        list(bedrock.converse_stream(**ASKED)["stream"])
    [row] = seen()
    assert (row.state, row.text) == ("error", TEXT[:8])
    assert error in row.error


def test_invoke_model_with_anthropics_messages(api, seen, bedrock):
    events = [piece.partition(b"data: ")[2].strip() for piece in anthropic(True).pieces]
    chunks = [frame("chunk", {"bytes": base64.b64encode(event).decode()}) for event in events]
    api.replies = [anthropic(False), streamed(chunks)]
    body = json.dumps({"anthropic_version": "bedrock-2023-05-31", "messages": [{"role": "user", "content": "Hello"}]})
    bedrock.invoke_model(modelId="us.m-v1:0", body=body)["body"].read()
    stream = bedrock.invoke_model_with_response_stream(modelId="us.m-v1:0", body=body)["body"]
    assert [event["chunk"]["bytes"] for event in stream] == events
    for row, stream in zip(seen(), (False, True), strict=True):
        assert_is_whole(row, stream)


def test_a_refusal_is_shown_and_not_retried(api, seen, bedrock, monkeypatch):
    monkeypatch.setattr(gate, "fails_closed", True)
    viewer.link = None
    with pytest.raises(bedrock.exceptions.ValidationException, match="cannot be reached") as raised:
        bedrock.converse_stream(**ASKED)
    assert (raised.value.response["ResponseMetadata"]["RetryAttempts"], api.requests) == (0, [])
