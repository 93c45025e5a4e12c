"""Which names and values are secrets. Every watched process loads this module, so it imports next to nothing."""

from functools import lru_cache

SHORTEST_SECRET = 8
"""A shorter value could be part of any word, so it is masked only where it stands alone."""
LONGEST_SECRET = 8_192

_ENDINGS = (
    *("token", "password", "passwd", "passphrase", "secret", "authorization", "cookie", "cookies"),
    *("credential", "credentials", "basicauth", "secretkeybase", "mysqlpwd", "dbpwd", "sshpass"),
    *(f"{kind}key" for kind in ("api", "secret", "access", "private", "signing", "encryption", "master", "account")),
    *(f"{kind}key" for kind in ("subscription", "license", "auth")),
    *(f"{kind}s" for kind in ("password", "secret", "apikey", "accesstoken")),
    *(f"{owner}pass" for owner in ("db", "smtp", "mail", "user", "admin", "ftp", "redis", "proxy")),
)
# Cursors and a tokenizer's special tokens are called tokens too.
_HARMLESS_TOKENS = {"page", "next", "continuation", "progress", "cancellation", "eos", "bos", "pad", "first", "per"}
_HARMLESS_KEYS = {"public", "publishable", "primary", "foreign", "sort", "partition", "cache", "gpg", "idempotency"}
_COMMON_WORDS = {
    *("password", "postgres", "changeme", "example", "default", "secret", "admin", "test", "user", "root", "token"),
    *("true", "false", "none", "null", "undefined", "required", "optional", "enabled", "disabled", "redacted"),
    *("string", "bearer", "include", "same-origin", "placeholder", "not-needed", "localhost"),
}


@lru_cache(maxsize=4096)
def is_secret(name: str) -> bool:
    """Whether a name ends in a word for a credential: `apiKey` and `PGPASSWORD` do, `max_tokens` and `PWD` do not."""
    words = _words(name[-64:].rstrip("0123456789_"))
    before, last = ["", "", *words][-2:]
    if last == "token" and before in _HARMLESS_TOKENS:
        return False
    if last == "key" and before and name.isupper():  # In the environment, `STRIPE_KEY` is the usual way to name one.
        return before not in _HARMLESS_KEYS
    return "".join(words).endswith(_ENDINGS)


def is_placeholder(value: str) -> bool:
    """Whether a value only stands for a secret, as `${TOKEN}`, `<your key>` and `xxxx` do."""
    if value[:1] == "$" and value[1:].replace("_", "").isalpha() and value.isupper():
        return True
    return value.startswith(("${", "$(")) or value[:1] + value[-1:] in ("<>", "{}") or not value.strip("*xX.… ")


def is_distinctive(value: str) -> bool:
    """Whether a secret can be masked wherever it turns up without ordinary text being masked along with it."""
    if len(value) < SHORTEST_SECRET and (len(value) < 6 or value.isalpha() or value.isdigit()):
        return False
    return not (is_common(value) or is_placeholder(value) or _is_path(value))


def is_common(value: str) -> bool:
    return len(set(value[:64])) < 3 or value.lower() in _COMMON_WORDS


def _is_path(value: str) -> bool:
    """A key in base64 may begin with a slash too, but it is long and has no dot, dash or underscore."""
    if not value.startswith(("/", "~/", "./", "../")):
        return False
    return len(value) < 32 or value.islower() or any(mark in value for mark in "._- ")


def _words(name: str) -> list[str]:
    letters, previous = [], ""
    for letter in name:
        if letter.isupper() and previous.islower():
            letters.append(" ")
        letters.append(letter if letter.isalnum() else " ")
        previous = letter
    return "".join(letters).lower().split()
