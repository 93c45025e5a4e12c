import subprocess
import tracemalloc
from dataclasses import dataclass, field
from pathlib import Path

import pydantic
import pytest

from toolwatch.values.json_data import ARGUMENT_CHARS, portable, portable_arguments


@dataclass
class Login:
    user: str
    phrase: str = field(repr=False)


class LoginModel(pydantic.BaseModel):
    user: str
    phrase: str = pydantic.Field(repr=False)


class SecretModel(pydantic.BaseModel):
    user: str
    phrase: pydantic.SecretStr


@pytest.mark.parametrize("kind", [Login, LoginModel, SecretModel])
def test_a_field_hidden_on_purpose_is_masked_and_handed_over(kind):
    secrets = []
    assert portable([kind(user="ann", phrase="open sesame")], secrets=secrets) == [{"user": "ann", "phrase": "***"}]
    assert secrets == ["open sesame"]


@pytest.mark.parametrize("value", ["text", "long document " * 1_000, [0.1, 0.2]])
def test_a_hidden_field_that_cannot_be_a_secret_is_not_handed_over(value):
    secrets = []
    assert portable(Login("ann", value), secrets=secrets)["phrase"] == "***"
    assert not secrets


def test_named_secrets_are_left_for_the_viewer_to_learn():
    assert portable_arguments('{"token": "abc"}') == {"token": "abc"}
    assert portable_arguments('{"token": "ab') == '{"token": "ab'


def test_a_completed_process_keeps_its_error_beside_a_long_output():
    process = subprocess.CompletedProcess(["make", Path("all")], 2, b"x" * 10_000, b"no rule " * 30)
    copied = portable(process, 1_000)
    assert list(copied) == ["args", "returncode", "stdout", "stderr"]
    assert (copied["args"], copied["returncode"], copied["stderr"]) == (["make", "all"], 2, "no rule " * 30)


@pytest.mark.parametrize("kind", [bytes, bytearray])
def test_large_bytes_are_not_copied(kind):
    data = kind(b"start" + b"x" * 20_000_000 + b"end")
    tracemalloc.start()
    text = portable_arguments({"data": data})["data"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * ARGUMENT_CHARS
    assert text.startswith("start") and text.endswith("end") and text.count("…") == 1 and len(text) <= ARGUMENT_CHARS
