import traceback

import pytest

from toolwatch.core.feed.config import StreamingConfig
from toolwatch.host.config.botfile import Channel, read_channel
from toolwatch.usage_error import UsageError
from toolwatch.views.telegram.message import TelegramTarget

TOKEN = "4242:not-a-real-secret"
URL = "http://127.0.0.1:8081/bot"
BOT = f"""\
channels:
  telegram:
    token: ${{BOT_TOKEN}}
    chat_id: 123456
    base_url: {URL}
    streaming:
      mode: progress
      progress_style: feed
      progress_max_lines: 5
      min_interval: 2
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("BOT_TOKEN", TOKEN)
    monkeypatch.delenv("UNSET", raising=False)

    def read(text, name=None, encoding="utf-8"):
        (tmp_path / "bot.yaml").write_bytes(text.encode(encoding))
        return read_channel(tmp_path / "bot.yaml", name)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_channel_that_sends(read, encoding):
    channel = read(BOT.replace("\n", "\r\n"), encoding=encoding)
    assert channel == Channel("telegram", StreamingConfig("feed", 5), True, TelegramTarget(TOKEN, "123456", URL, 2))
    assert "secret" not in repr(channel)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("chat_id: 123456", "chat_id:", "has no chat_id"),
        ("mode: progress", "mode: off", "has streaming mode off, not progress"),
        ("mode: progress", "mode: false", "has streaming mode off, not progress"),
        ("mode: progress", "mode: auto", "has streaming mode auto, not progress"),
        ("streaming:", "streaming: true\n    other:", "has streaming mode draft, not progress"),
        ("streaming:", "other:", "has streaming mode off, not progress"),
    ],
)
def test_a_silent_channel_says_why_and_needs_no_variables(read, old, new, reason):
    channel = read(BOT.replace(old, new).replace("BOT_TOKEN", "UNSET").replace("interval: 2", "interval: ${UNSET}"))
    assert channel.telegram is None
    assert channel.silent_because == f"Nothing is sent to Telegram: the channel telegram {reason}."


def test_a_gateway_file_with_anchors_and_keys_that_are_not_ours(read):
    text = f"""
agents: !include agents.yaml
shared: &shared {{mode: progress, progress_max_lines: 3, progress_max_line_chars: 60, progress_prefix: "> "}}
channels:
  slack:
    token: ${{UNSET}}
    chat_id: C01
    streaming: *shared
  alerts:
    platform: Telegram
    mode: webhook
    token: "{TOKEN}"
    chat_id: "@news"
    base_url: {URL}
    streaming:
      progress_max_lines: "0"
      <<: *shared
      min_delta: 200
"""
    assert read(text, "slack") == Channel("slack", StreamingConfig("line", 3, 60), False)
    assert read(text, "alerts").streaming == StreamingConfig("line", 0, 60)
    assert read(text, "alerts").telegram == TelegramTarget(TOKEN, "@news", URL)
    with pytest.raises(UsageError, match=r"yaml:4: channels has several channels; use --channel .*: slack, alerts$"):
        read(text)
    with pytest.raises(UsageError, match=r"has no channel 'irc'; use --channel with one of: slack, alerts$"):
        read(text, "irc")


@pytest.mark.parametrize("text", ["platform: discord\ntoken: x", "platforms:\n  discord: {}", "channels:\n  discord:"])
def test_other_shapes_of_file_give_the_defaults(read, text):
    assert read(text) == Channel("discord", StreamingConfig("line", 8, 120), False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("feed", "fed", ":8: channels.telegram.streaming.progress_style is 'fed'; use line or feed"),
        ("feed", "[feed]", ":8: channels.telegram.streaming.progress_style is not a single value; use line or feed"),
        ("feed", "${BOT_TOKEN}", "progress_style is '${BOT_TOKEN}'; use line or feed"),
        ("mode: progress", "mode: on", ":7: channels.telegram.streaming.mode is 'on'; use off, draft, progress or"),
        ("lines: 5", "lines: -1", "progress_max_lines is '-1'; use a whole number, or 0 for no limit"),
        ("lines: 5", "lines: true", "progress_max_lines is 'true'"),
        ("interval: 2", "interval: .nan", "min_interval is '.nan'; use a number of seconds"),
        (
            "_max_lines",
            "_rows",
            ":9: channels.telegram.streaming.progress_rows is not a setting; use one of: progress_",
        ),
        ("progress_style", "progres-style", "progres-style is not a setting"),
        ("    streaming:", "    progress_style: feed\n    streaming:", ":6: channels.telegram.progress_style belongs"),
        ("BOT_TOKEN", "UNSET", ":3: channels.telegram.token needs the environment variable UNSET"),
        ("token:", "tokn:", ":2: channels.telegram.token is missing"),
        ("123456", TOKEN, ":4: channels.telegram.chat_id is not valid; use the chat's number"),
        ("8081/bot", "8081", ":5: channels.telegram.base_url is not valid"),
        ("${BOT_TOKEN}", f'"{TOKEN}', "not valid YAML: while scanning a quoted scalar from line 3"),
        ("${BOT_TOKEN}", f"{TOKEN}: x", ":3: not valid YAML: mapping values are not allowed here"),
        ("${BOT_TOKEN}", f"{TOKEN}\0", "not valid YAML at position"),
        ("token: ${BOT_TOKEN}", f"<<: {TOKEN}", ":3: not valid YAML"),
        (BOT, f"channels:\n  telegram: {TOKEN}", ":2: channels.telegram must hold `key: value` lines"),
        (BOT, "", ":1: channels is missing or empty"),
        (BOT, "- a", ":1: the file must hold"),
    ],
)
def test_a_mistake_is_one_line_with_its_place_and_without_the_token(read, old, new, message):
    with pytest.raises(UsageError) as caught:
        read(BOT.replace(old, new))
    assert message in str(caught.value) and "\n" not in str(caught.value)
    assert TOKEN not in "".join(traceback.format_exception(caught.value))


def test_a_missing_file(tmp_path):
    with pytest.raises(UsageError, match=r"cannot read .*none\.yaml: No such file"):
        read_channel(tmp_path / "none.yaml", None)
