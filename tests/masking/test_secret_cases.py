"""The table of secrets and look-alikes, whole and in pieces, and what a secret does to the text after it."""

import base64

import pytest

from tests.masking.test_masking import KEY, SECRET, contents, delta, knowing, masked, output, request_end
from tests.support import secret_cases
from tests.support.secret_cases import LOOK_ALIKES, SECRETS, leaks
from toolwatch.masking.masker import Masker


def test_the_secrets_of_the_table_are_masked():
    assert [value for value, secret in SECRETS if leaks(value, secret)] == []


def test_look_alikes_stay():
    assert [value for value in LOOK_ALIKES if secret_cases.masked(value) != value] == []


@pytest.mark.parametrize("size", [1, 3, 7])
def test_the_table_holds_for_a_streamed_reply(size):
    def streamed(text):
        deltas = [delta(text[start : start + size]) for start in range(0, len(text), size)]
        return "".join(contents(Masker(), [*deltas, request_end()]))

    assert [text for text in LOOK_ALIKES if isinstance(text, str) and streamed(text) != text] == []
    # The first characters of a key that has no prefix are sent before anything shows it to be one.
    ends = [(text, secret[12:20] if len(secret) >= 20 else secret) for text, secret in SECRETS if isinstance(text, str)]
    assert [text for text, end in ends if end in streamed(text)] == [
        "ann:swordfish@tcp(db:3306)/shop"
    ]  # Named too late


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("DB_PASSWORD=a7&b c\nPORT=80", "DB_PASSWORD=***\nPORT=80"),
        (r"DB_PASSWORD=a7&b c\nPORT=80", r"DB_PASSWORD=***\nPORT=80"),
        ("DB_PASSWORD=abc # live", "DB_PASSWORD=*** # live"),
        ("API_TOKEN=abc DEBUG=1 python x.py", "API_TOKEN=*** DEBUG=1 python x.py"),
        ("Uid=ann;Pwd=a b;Port=1", "Uid=ann;Pwd=***;Port=1"),
        ("postgres://app:a/b@db/shop?to=bob@x.test", "postgres://app:***@db/shop?to=bob@x.test"),
        ("curl -u admin:abc https://x.test", "curl -u admin:*** https://x.test"),
    ],
)
def test_only_the_value_is_masked(line, expected):
    assert masked(line) == expected


@pytest.mark.parametrize("value", ["ethereum", "approved", "in_progress", "not required", "2026-01-31", "USDC"])
def test_an_ordinary_value_is_not_masked_away_from_its_name(value):
    masker = Masker()
    masked({"token": value, "authorization": value, "api_key": value}, masker)
    assert masked(f"it is {value}", masker) == f"it is {value}"


def test_a_password_is_remembered_however_many_secrets_follow():
    masker = Masker()
    masked({"password": "swordfish"}, masker)
    for number in range(1_500):
        masked({"token": f"t{number}-{number * 7919:08x}"}, masker)
    assert masked(f"swordfish t1-{7919:08x}", masker) == "*** ***"


@pytest.mark.parametrize("secret", ["4711", "a7&x!z", "hunter2", SECRET])
@pytest.mark.parametrize("indent", range(5))
def test_a_known_secret_is_found_at_any_place(secret, indent):
    assert masked("é" * indent + f" {secret}", knowing(secret)) == "é" * indent + " ***"


@pytest.mark.parametrize("user", ["", "a:", "an:", "ann:"])
def test_a_secret_of_the_environment_is_masked_in_base64(user):
    encoded = base64.b64encode(f"{user}{SECRET}".encode()).decode()
    assert encoded[8:24] not in masked(encoded, Masker({"API_KEY": SECRET}))


def test_a_very_long_secret_is_known_too():
    secret = secret_cases.made_up(20_000)
    assert masked(f"<{secret}>", knowing(secret)) == "<***>"


@pytest.mark.parametrize("secret", [SECRET, KEY, "ghp_" + "a1B2" * 9])
@pytest.mark.parametrize("cut", [1, 2, 3, 4, 9])
def test_the_rest_of_a_secret_is_masked_wherever_its_first_piece_ends(secret, cut):
    shown = contents(knowing(SECRET), [output(f"key {secret[:cut]}"), output(secret[cut:]), output("next")])
    assert shown[1:] == ["***", "next"]


def test_a_line_that_ends_like_a_prefix_does_not_hide_the_key_on_the_next():
    assert contents(Masker(), [output("option s"), output(KEY)]) == ["option s", "***"]


@pytest.mark.parametrize("option", ["--key", "-k", "--password"])
def test_a_command_line_gives_its_secrets_away(option):
    masker = Masker()
    assert masker.mask_command(["agent", option, SECRET, "-v"]) == ["agent", option, "***", "-v"]
    assert masker.mask_text(f"using {SECRET}") == "using ***"


def test_a_password_with_spaces_is_one_word_of_a_command():
    masker, words = Masker(), ["agent", "--password", "open 'se' same", "go"]
    assert masker.mask_command(words) == ["agent", "--password", "***", "go"]
    assert masker.mask_text("it is open 'se' same") == "it is ***"
    assert Masker().mask_text(str(words)) == """['agent', '--password', "***", 'go']"""


def test_a_screen_keeps_its_layout():
    masker, screen = knowing(SECRET), f"{SECRET} |\n{KEY} |"
    assert masker.cover(screen) == f"{'*' * len(SECRET)} |\n{'*' * len(KEY)} |"
    assert masker.cover(screen, known_only=True) == f"{'*' * len(SECRET)} |\n{KEY} |"


def test_a_secret_of_the_environment_is_traced_to_its_variable():
    masker = Masker({"SHOP_TOKEN": SECRET, "OPENAI": KEY, "HOME": "/home/ann"})
    assert [masker.variable_holding(value) for value in (SECRET, KEY, "/home/ann")] == ["SHOP_TOKEN", "OPENAI", None]
