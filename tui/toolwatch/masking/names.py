"""What a name says of its value: `password` is surely a secret's, `STRIPE_KEY` likely, and `key` only perhaps."""

import re
from enum import IntEnum
from functools import lru_cache

from toolwatch.values.credentials import (
    SHORTEST_SECRET,
    is_distinctive,
    is_file,
    is_harmless,
    is_identifier,
    looks_generated,
    looks_like_credential,
)

NAME_PARTS = ("token", "pass", "pwd", "secret", "key", "auth", "cookie", "credential", "login", "_pat", "salt")
"""Text that holds none of these holds no secret's name."""

_PASSWORDS = (
    *("password", "passwords", "passwd", "passphrase", "passcode", "pwd"),
    *(f"{owner}pass" for owner in ("db", "smtp", "mail", "user", "admin", "ftp", "redis", "proxy", "ssh", "pg")),
    *(f"{owner}pass" for owner in ("require", "store", "key")),
)
_ENDINGS = (
    *_PASSWORDS,
    *("token", "secret", "authorization", "cookie", "cookies", "credential", "credentials", "basicauth"),
    *(f"{kind}key" for kind in ("api", "secret", "access", "private", "signing", "encryption", "master", "account")),
    *(f"{kind}key" for kind in ("subscription", "license", "auth")),
    *("secrets", "apikeys", "accesstokens", "secretkeybase", "clientkeydata"),
)
# Words that make a harmless name of the word after them: a cursor, a tokenizer's token, a column, a round.
_HARMLESS_BEFORE = {
    "token": "page next continuation progress cancellation eos bos pad unk sep cls mask stop first last per max min",
    "key": "public pub publishable primary foreign sort partition cache gpg idempotency row object host site",
    "pass": "first second single multi forward backward render boarding num test tests must should",
    "authorization": "prior pre",
}
# A name that goes on with one of these words says something about a secret, and does not hold it.
_ABOUT = set(
    "id ids name names file path dir url uri endpoint address type kind count length len size limit usage header "  # noqa: SIM905
    "prefix field env var ref arn at ttl expiry expires expiration lifetime timeout seconds minutes days version "
    "algorithm hasher method mode policy pattern regex provider backend class model label prompt domain".split()
)
# A name that goes on with one of these words tells one secret from another.
_VARIANTS = {"", "prod", "production", "dev", "staging", "test", "live", "old", "new", "backup", "value", "confirm"}


class Secrecy(IntEnum):
    """The less that a name says, the more its value must look like a secret."""

    NONE = 0
    POSSIBLE = 1
    LIKELY = 2
    CERTAIN = 3


@lru_cache(maxsize=4096)
def secrecy_of(name: str) -> Secrecy:
    words = _words(name)
    if secrecy := _secrecy_of_ending(words, name.isupper()):
        return secrecy
    for count in range(len(words) - 1, 0, -1):  # As in `API_KEY_OPENAI`
        if words[count] in _ABOUT:
            break
        if _secrecy_of_ending(words[:count], name.isupper()) is Secrecy.CERTAIN:
            return Secrecy.LIKELY if name.isupper() and words[count - 1] != "token" else Secrecy.POSSIBLE
    return Secrecy.NONE


def is_secret(name: str, value: str, at_most: Secrecy = Secrecy.CERTAIN) -> bool:
    """Whether a value is a secret under this name. `at_most` is for text that may not be naming the value at all."""
    secrecy = min(secrecy_of(name), at_most)
    if not secrecy or is_harmless(value):
        return False
    if secrecy is Secrecy.POSSIBLE:
        is_word = len(value) >= SHORTEST_SECRET and " " not in value
        return is_word and looks_generated(value) and not is_identifier(value)
    if secrecy is Secrecy.LIKELY:
        return looks_like_credential(value) and not is_file(value) and "://" not in value
    if name.lower() in ("pwd", "oldpwd") and value.startswith("/"):
        return False
    is_variable_name = value.isupper() and "_" in value and value.isidentifier() and secrecy_of(value)
    is_count = value.isdigit() and len(value) < 6 and name.lower().endswith(("token", "cookies"))
    is_models_token = name == "token" and value.startswith(" ") and value[1:].isalpha()
    return not (is_variable_name or is_count or is_models_token)


def is_secret_elsewhere(name: str, value: str) -> bool:
    """Whether a secret should also be masked away from its name. A `token` may be `ethereum`, which should not."""
    is_key_of_words = name.lower().endswith("key") and "-" in value and value.replace("-", "").isalpha()
    return is_distinctive(value) if is_password_name(name) or is_key_of_words else looks_like_credential(value)


def is_password_name(name: str) -> bool:
    """A password may be a plain word, which a token or a key never is."""
    return "".join(_words(name)).endswith(_PASSWORDS) or (name.isupper() and name.endswith("_PASS"))


def _secrecy_of_ending(words: list[str], in_capitals: bool) -> Secrecy:
    before, last = ["", "", *words][-2:]
    if before in _HARMLESS_BEFORE.get(last, "").split():
        return Secrecy.NONE
    if "".join(words).endswith(_ENDINGS) or (last == "pass" and before and in_capitals):
        return Secrecy.CERTAIN
    if last == "pass" or (last in ("key", "auth", "salt") and in_capitals):
        return Secrecy.LIKELY
    return Secrecy.POSSIBLE if last in ("key", "auth", "salt", "pat", "bearer") else Secrecy.NONE


def _words(name: str) -> list[str]:
    """A name's words in small letters, without numbers and without the words at its end that only tell it apart."""
    words = [word.lower().rstrip("0123456789") for word in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name[-64:])]
    while words and words[-1] in _VARIANTS:
        words.pop()
    return words
