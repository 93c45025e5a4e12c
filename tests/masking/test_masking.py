import json
import random
import threading
from copy import deepcopy
from dataclasses import asdict
from urllib.parse import quote

import pytest

from toolwatch import Run, fold
from toolwatch.masking.masker import Masker, each_without_secrets
from toolwatch.protocol.events import StreamEvent, cut_short
from toolwatch.protocol.events import StreamEventType as Type
from toolwatch.values.text import keep_ends

SECRET = "q7Zr2-mango-Lp94xWv0"
# Joined here, so that no scanner takes this file for a leak.
KEY = "sk-" + "proj-Ab3dEf6hIj9kLm2nOp5qRs8t"
JWT = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjMifQ.c2lnbmF0dXJlLWhlcmU"
PEM_DATA = [
    "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj",
    "MzEfYyjiWA4R4/M2bS1GB4t7NXp9",
    "dn/R==",
]
PEM = "\n".join(["-----BEGIN RSA " + "PRIVATE KEY-----", *PEM_DATA, "-----END RSA " + "PRIVATE KEY-----"])


def knowing(*secrets):
    masker = Masker()
    for secret in secrets:
        masker.learn(secret)
    return masker


def start(arguments):
    return StreamEvent(Type.TOOL_CALL_START, tool_call={"id": "1", "name": "fetch", "arguments": arguments})


def output(text, **metadata):
    return StreamEvent(Type.TOOL_PROGRESS, content=text, tool_call={"id": "1"}, metadata=metadata)


def delta(text, request="r", **fields):
    return StreamEvent(Type.MODEL_DELTA, content=text, metadata={"request_id": request}, **fields)


def request_end(request="r"):
    return StreamEvent(Type.MODEL_REQUEST_END, metadata={"request_id": request})


def masked(value, masker=None):
    [event] = (masker or Masker()).mask(start(value))
    return event.tool_call["arguments"]


def contents(masker, events):
    return [passed.content for event in events for passed in masker.mask(event) if passed.content]


SECRET_NAMES = """APIToken DBPassword PGPASSWORD accesstoken OpenAIAPIKey Cookie Set-Cookie x-api-key apiKey
client_secret Authorization AWS_SECRET_ACCESS_KEY MYSQL_PWD DB_PASS API_KEY_2 private_key passphrase"""
OTHER_NAMES = """max_tokens token_count input_tokens first_token_s PWD OLDPWD key sort_key PUBLIC_KEY next_page_token
eos_token bypass author SSH_AUTH_SOCK TOKENIZERS_PARALLELISM password_file secretary"""


@pytest.mark.parametrize("name", SECRET_NAMES.split())
def test_a_value_with_a_secrets_name_is_masked(name):
    assert masked({"deep": [{name: "abc"}]}) == {"deep": [{name: "***"}]}


@pytest.mark.parametrize("name", OTHER_NAMES.split())
def test_other_names_are_not_secrets(name):
    assert masked({name: "/some" if "PWD" in name else "some-value"})[name] != "***"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ([["Authorization", "Bearer abc"], ["Accept", "*/*"]], [["Authorization", "***"], ["Accept", "*/*"]]),
        ([{"name": "DB_PASSWORD", "value": "abc"}], [{"name": "DB_PASSWORD", "value": "***"}]),
        (["psql", "--password", "abc", "shop"], ["psql", "--password", "***", "shop"]),
        ({"password": 1234, "credentials": {"pin": 1}}, {"password": "***", "credentials": "***"}),
        ('{"user": "ann", "password": "a \\" b"}', '{"user": "ann", "password": "***"}'),
        (json.dumps(json.dumps({"password": "abc"})), json.dumps(json.dumps({"password": "***"}))),
        ('{"token": "never closed', '{"token": "***'),
        ("Login(user='ann', password='abc')", "Login(user='ann', password='***')"),
        ("[('Authorization', 'Bearer abc')]", "[('Authorization', '***')]"),
        ("PGPASSWORD=abc psql", "PGPASSWORD=*** psql"),
        ("host=db password=swordfish port=1", "host=db password=*** port=1"),
        ("password: hunter22\nuser: ann", "password: ***\nuser: ann"),
        ("curl -H 'Authorization: Basic YW5uOnB3' x", "curl -H 'Authorization: ***' x"),
        ("Cookie: sid=abc; theme=dark\nHost: x", "Cookie: ***\nHost: x"),
        ("deploy --token abc --force", "deploy --token *** --force"),
        ("https://x.test/v1?api_key=abc&page=2", "https://x.test/v1?api_key=***&page=2"),
        ("postgres://ann:p@ss@db:5432/shop", "postgres://ann:***@db:5432/shop"),
        ("redis://:abc@cache", "redis://:***@cache"),
        (f"İ key {KEY}.", "İ key ***."),
        (f"a\\n{KEY}", "a\\n***"),
        ("ghp_" + "a1B2" * 9, "***"),
        ("id AKIA" + "IOSFODNN7EXAMPLE", "id ***"),
        (f"jwt {JWT} ok", "jwt *** ok"),
        (f"before\n{PEM}\nafter", "before\n***\nafter"),
        (json.dumps({"pem": PEM}), '{"pem": "***"}'),
        (f"{KEY[:14]}…{KEY[-6:]} ok", "*** ok"),
    ],
)
def test_a_secret_is_told_by_its_name_or_shape(value, expected):
    assert masked(value) == expected


PREFIXES = """sk-ant- sk_live_ rk_test_ whsec_ gho_ github_pat_ glpat- xoxb- xapp- hf_ gsk_ xai- pplx- tvly- r8_ npm_
pypi- lsv2_ AIza ya29. 123456789:AA"""


@pytest.mark.parametrize("prefix", PREFIXES.split())
def test_each_known_prefix_is_a_key(prefix):
    assert masked(f"got {prefix}{'a1B2' * 8} back") == "got *** back"


@pytest.mark.parametrize(
    "value",
    [
        "commit 5b9bd52c0ffee1234567890abcdef1234567890a",
        "123e4567-e89b-12d3-a456-426614174000",
        '{"max_tokens": 500, "token_count": 12}',
        "def login(password: str, token: Token | None = None):",
        "client = OpenAI(api_key=api_key)",
        'api_key = os.environ["OPENAI_API_KEY"]',
        'password = getpass("Password: ")',
        "if token == 'x': self.token = token",
        "export API_KEY=$API_KEY; curl -H 'Authorization: Bearer $TOKEN'",
        "SyntaxError: Unexpected token: name",
        "usage: deploy [--token TOKEN]",
        "the token is invalid; reset your password now",
        "task-0123456789abcdef0123 hf_hub_download_with_retries sk-learn-compatible-models npm_config_cache_folder",
        "http://localhost:8000/users/ann@x.test ssh://git@host/repo postgres://ann:${PASSWORD}@db",
        "Bearer authentication is required",
        {"has_token": True, "token": None, "api_key": "", "PWD": "/home/ann", "src/token": 12},
        {"required": ["password", "username"]},
        {"properties": {"password": {"type": "string"}, "token": {"anyOf": [], "default": None}}},
    ],
)
def test_ordinary_values_stay_readable(value):
    event = start(value)
    assert Masker().mask(event)[0] is event


@pytest.mark.parametrize(
    "fields",
    [
        {"type": Type.RUN_START, "content": f"run {SECRET}", "metadata": {"cwd": SECRET}},
        {"type": Type.TOOL_CALL_START, "tool_call": {"name": SECRET, "arguments": {SECRET: 1}}, "agent_id": SECRET},
        {"type": Type.TOOL_CALL_START, "metadata": {"group": f"GET /{SECRET}"}},
        {"type": Type.TOOL_CALL_RESULT, "tool_call": {"result": [f"Client({SECRET!r})"]}},
        {"type": Type.ERROR, "error": SECRET, "metadata": {"traceback": SECRET}},
        {"type": Type.CONSOLE_OUTPUT, "content": f"{SECRET}\n"},
        {"type": Type.MODEL_REQUEST_START, "metadata": {"system": SECRET, "messages": [{"parts": [{"text": SECRET}]}]}},
        {"type": Type.MODEL_REQUEST_END, "error": SECRET, "metadata": {"calls": [{"arguments": {"q": SECRET}}]}},
        {"type": Type.CALL_STACK, "metadata": {"frames": [{"source": f"connect('{SECRET}')"}]}},
        {"type": Type.SUBPROCESS_START, "metadata": {"command": f"mysql -p{SECRET}"}},
        {"type": Type.TODO_UPDATED, "metadata": {"todos": [{"task": SECRET}]}},
        *({"type": kind, "content": SECRET} for kind in Type),
    ],
)
def test_a_known_secret_is_masked_in_every_field_and_the_event_given_is_unchanged(fields):
    event = StreamEvent(**fields)
    before = deepcopy(event)
    masker = knowing(SECRET)
    passed = json.dumps([asdict(each) for each in masker.mask(event) + masker.mask(cut_short())])
    assert "mango" not in passed and "***" in passed
    assert event == before


def test_ids_are_never_masked():
    event = StreamEvent(Type.TOOL_CALL_START, tool_call={"id": KEY, "parent_id": KEY}, metadata={"request_id": KEY})
    assert Masker().mask(event) == [event]


def test_a_named_secret_is_masked_earlier_in_its_event_and_in_later_ones():
    masker = Masker()
    arguments = {"note": f"use {SECRET}", "headers": {"Authorization": f"Bearer {SECRET}"}}
    assert masked(arguments, masker) == {"note": "use ***", "headers": {"Authorization": "***"}}
    assert masked(f"bad key {SECRET}!", masker) == "bad key ***!"


def test_text_that_was_clean_is_looked_at_again_once_it_is_a_secret():
    masker = Masker()
    assert masked(SECRET, masker) == SECRET
    masker.learn(SECRET)
    assert masked(SECRET, masker) == "***"


@pytest.mark.parametrize("write", [repr, json.dumps, quote, lambda text: repr(text.encode())])
def test_a_known_secret_is_masked_when_escaped(write):
    secret = 'pä"ss\\wo rd\n42'
    assert masked(write(secret), knowing(secret)).strip("b'\"") == "***"


def test_a_secret_that_begins_with_another_is_masked_whole():
    assert masked(f"<{SECRET}-and-more>", knowing(SECRET, f"{SECRET}-and-more")) == "<***>"
    assert masked(f"<{SECRET}-and-so>", knowing(SECRET, f"{SECRET}-and-more")) == "<***-and-so>"


def test_keys_that_are_secrets_stay_apart():
    assert list(masked({SECRET: 1, KEY: 2}, knowing(SECRET)).values()) == [1, 2]


def test_colour_codes_do_not_hide_a_secret():
    coloured = f"got \x1b[31m{SECRET[:5]}\x1b[0m{SECRET[5:]}\n"
    assert contents(knowing(SECRET), [output(coloured)]) == ["got ***\n"]
    assert contents(knowing(SECRET), [output("\x1b[31mred\n")]) == ["\x1b[31mred\n"]


@pytest.mark.parametrize("kept", range(4, len(SECRET)))
def test_a_secret_cut_by_a_limit_is_masked_on_both_sides(kept):
    text = keep_ends(f"a {SECRET}{' ' * 50}{SECRET} z", 2 * (kept + 2) + 1)
    assert masked(text, knowing(SECRET)) == "a ***…*** z"


def test_the_environment_gives_its_secrets_but_not_its_trivial_values():
    masker = Masker()
    masker.learn_environment(
        {
            "OPENAI_API_KEY": SECRET,
            "DATABASE_URL": "postgres://ann:tr0ub4dor@db/shop",
            "PWD": "/home/ann/project",
            "POSTGRES_PASSWORD": "postgres",
            "USE_TOKEN": "1",
            "GOOGLE_APPLICATION_CREDENTIALS": "/home/ann/key.json",
        }
    )
    readable = "postgres 1 /home/ann/project /home/ann/key.json"
    assert masked(f"{SECRET} tr0ub4dor {readable}", masker) == f"*** *** {readable}"


def test_a_short_typed_password_is_masked_only_where_it_stands_alone():
    assert masked("pin 4711, order 947112", knowing("4711", "", "a")) == "pin ***, order 947112"


def test_the_environments_secrets_outlast_thousands_of_others():
    masker = Masker()
    masker.learn_environment({"API_KEY": SECRET})
    for number in range(1_500):
        masked({"token": f"t{number}-{number * 7919:08x}"}, masker)
    assert masked(f"{SECRET} t1499-{1499 * 7919:08x}", masker) == "*** ***"


@pytest.mark.parametrize("ending", ["", "\n"])
def test_a_secret_of_several_lines_is_masked_line_by_line(ending):
    lines = [*PEM.split("\n"), "done"]
    shown = contents(Masker(), [output(line + ending) for line in lines])
    assert not any(data in "".join(shown) for data in PEM_DATA) and shown[-1] == "done" + ending
    known = contents(knowing("first-l1ne-x\nsecond-l1ne-y"), [output(f"> second-l1ne-y <{ending}")])
    assert known == [f"> *** <{ending}"]


@pytest.mark.parametrize("secret", [SECRET, KEY])
def test_a_secret_split_between_pieces_of_output_is_masked(secret):
    shown = contents(knowing(SECRET), [output(f"key {secret[:10]}"), output(f"{secret[10:]} ok"), output("next")])
    assert shown[1:] == ["*** ok", "next"]


def test_a_complete_key_does_not_swallow_the_next_line():
    assert contents(Masker(), [output(f"key {KEY}"), output("next")]) == ["key ***", "next"]


def test_a_line_that_is_still_being_written_does_not_show_the_start_of_a_secret():
    assert contents(knowing(SECRET), [output(f"key {SECRET[:6]}\r", printed=True)]) == ["key ***\r"]


@pytest.mark.parametrize("seed", range(30))
def test_no_split_into_deltas_shows_a_secret_or_loses_other_text(seed):
    chance = random.Random(seed)
    text = f'Use {SECRET} or {KEY}, {JWT} at pg://ann:tr0ub4dor@db with "password": "open sesame".\n{PEM}\nq7Z is all'
    cuts = sorted(chance.sample(range(1, len(text)), chance.choice([3, 60, len(text) - 1])))
    pieces = [text[low:high] for low, high in zip([0, *cuts], [*cuts, len(text)], strict=True)]
    shown = "".join(contents(knowing(SECRET), [*map(delta, pieces), request_end()]))
    for hidden in ("q7Zr", "xWv0", "Ab3d", "Rs8t", "hbGc", "lcmU", "tr0u", "open", "sesame", "MIIE", "dn/R"):
        assert hidden not in shown
    assert shown.startswith("Use *** or ") and shown.endswith("***\nq7Z is all")
    assert ' at pg://ann:***@db with "password": "***".\n' in shown


def test_ordinary_deltas_pass_at_once_as_they_are():
    masker = knowing(SECRET)
    for event in map(delta, ["The", " answer", " is", " a", " token", "."]):
        [passed] = masker.mask(event)
        assert passed is event


@pytest.mark.parametrize(
    ("first", "last"),
    [
        (delta("see q7Z"), request_end()),
        (delta("see q7Z", is_reasoning=True), delta("Hello")),
        (delta("see q7Z"), StreamEvent(Type.RUN_END)),
        (StreamEvent(Type.DELTA_TEXT, content="see q7Z"), StreamEvent(Type.STREAM_END)),
        (StreamEvent(Type.DELTA_TEXT, content="see q7Z"), start({})),
    ],
)
def test_held_text_comes_before_the_event_that_ends_it(first, last):
    masker = knowing(SECRET)
    assert contents(masker, [first, output("unrelated"), request_end("other")]) == ["see ", "unrelated"]
    released, passed = masker.mask(last)
    assert (released.content, released.type, released.is_reasoning) == ("q7Z", first.type, first.is_reasoning)
    assert passed is last and masker.mask(cut_short()) == [cut_short()]


def test_replies_streamed_from_many_threads_stay_apart():
    masker, shown = knowing(SECRET), {}

    def stream(request):
        masker.learn(f"secret-of-{request}")
        events = [delta(letter, request) for letter in f"a {SECRET} b " * 20]
        shown[request] = "".join(contents(masker, [*events, request_end(request)]))

    threads = [threading.Thread(target=stream, args=[str(number)]) for number in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert list(shown.values()) == ["a *** b " * 20] * 6


def test_one_event_can_be_masked_with_no_state():
    (event,) = each_without_secrets([start({"token": SECRET, "echo": SECRET})])
    assert event.tool_call["arguments"] == {"token": "***", "echo": "***"}


def test_the_public_fold_shows_no_named_secret():
    result = StreamEvent(Type.TOOL_CALL_RESULT, tool_call={"id": "1", "result": {"access_token": SECRET}})
    run = fold(Run(), [start({"password": SECRET}), result])
    assert run.render() == '✓ fetch — {"access_token": "***"}'
    assert run.calls["1"].arguments == {"password": "***"}


def test_a_secret_of_one_event_is_not_carried_to_the_next_without_a_masker():
    events = [start({"password": "plum-Tree-42x"}), start({"note": "plum-Tree-42x"})]
    assert list(each_without_secrets(events)) == [next(each_without_secrets([event])) for event in events]
