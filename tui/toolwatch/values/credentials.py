"""What a value says of itself: whether it looks generated, like a credential, or like something harmless.

Every watched process loads this module, so its patterns are compiled only when they are first used.
"""

import re

SHORTEST_SECRET = 8
"""A shorter value could be part of any word, so it is masked only where it stands alone."""
LONGEST_SECRET = 8_192

Span = tuple[int, int]
"""Where a secret starts and ends in a text."""

_SETTINGS = {
    *("true", "false", "yes", "no", "on", "off", "0", "1", "none", "null", "nil", "undefined", "redacted"),
    *("required", "optional", "enabled", "disabled", "include", "omit", "same-origin", "not-needed"),
}
_COMMON_WORDS = _SETTINGS | {
    *("password", "postgres", "changeme", "example", "default", "secret", "admin", "test", "user", "root", "token"),
    *("string", "bearer", "placeholder", "localhost", "incorrect", "accepted", "approved", "rejected", "verified"),
}
_JUDGED_CHARS = 200  # A long value is judged by its beginning.


def is_harmless(value: str) -> bool:
    """Whether a value gives nothing away even under a secret's name."""
    return value.lower() in _SETTINGS or is_placeholder(value) or _is_path(value)


def is_placeholder(value: str) -> bool:
    """Whether a value only stands for a secret, as `${TOKEN}`, `<your key>`, `%s` and `xxxx` do."""
    if value.startswith(("Bearer ", "Basic ", "Token ", "token ")):
        value = value.partition(" ")[2]
    if not value.strip("*xX.… ") or value.startswith(("${", "$(", "{{", "%(", "%s:", "{}", "{0}")) or value == "%s":
        return True
    if value[0] + value[-1] in ("<>", "{}", "%%"):
        name = value[1:-1].replace("}:{", "")
        return not any(mark in name for mark in ":=;<") and not looks_generated(name)
    if value[0] == "$":
        name = value[1:]
        is_variable = name.isidentifier() and (name.isupper() or name.isalpha() or "_" in name)
        return len(name) == 1 or (is_variable and not looks_generated(name))
    return value.lower().startswith(("your_", "your-", "your ")) or value.endswith(("-...", "_..."))


def is_common(value: str) -> bool:
    return len(set(value[:64])) < 3 or value.lower() in _COMMON_WORDS


def is_distinctive(value: str) -> bool:
    """Whether a value that is surely a secret can be masked everywhere, without hiding ordinary text with it."""
    if len(value) < SHORTEST_SECRET and (len(value) < 6 or value.isalpha() or value.isdigit()):
        return False
    return not (is_common(value) or is_harmless(value))


def looks_like_credential(value: str) -> bool:
    """True for `hunter22`, `p@ssword!` and `correct-horse-staple`, but not for a word, a name in code or a date."""
    value = value[:_JUDGED_CHARS]
    if not is_distinctive(value):
        return False
    if looks_generated(value):
        return True
    if " " in value or not value.isascii() or re.fullmatch(r"[\w.+-]+@[\w-]+\.[a-z.]+", value):
        return False
    if value.isalpha() or value.isdigit():
        return len(value) >= 16 and not re.fullmatch(r"[a-z]*(?:[A-Z][a-z]+)+", value)
    if re.search(r"\w[!#$%&*+@^~]|[!#&*^]\w", value):
        return True
    if re.fullmatch(r"[\dTZ:.-]+|\w+(?:\.\w+)+|[A-Za-z]+\d{0,3}(?:_[A-Za-z]+\d{0,3})+", value):
        return False  # A date, or a name in code
    return len(value) >= 7 and (re.search(r"\d", value) is not None or (value.count("-") >= 2 and len(value) >= 16))


def looks_generated(value: str) -> bool:
    """Whether some word of a value changes between digits, capitals and small letters too often to be language."""
    for word in re.findall(r"[A-Za-z0-9]{4,}", value[:_JUDGED_CHARS]):
        runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", word)
        numbers = sum(run.isdigit() for run in runs)
        is_choppy = len(word) <= 3 * len(runs)
        if numbers >= 3 or (numbers == 2 and is_choppy and len(runs) >= 4):
            return True
        if is_choppy and (
            len(word) >= 16 or (len(runs) >= 3 and re.search(r"\d[A-Z][a-z]?\d|[A-Z]\d[a-z]|\d[a-z][A-Z]", word))
        ):
            return True
    return False


def is_identifier(value: str) -> bool:
    """Whether a value names something, as a UUID, an address or a file does, however random it looks."""
    return (
        "://" in value or bool(re.fullmatch(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", value)) or is_file(value)
    )


def is_file(value: str) -> bool:
    """True for `server.pem` and `reports/q3.csv`."""
    return bool(re.fullmatch(r"[\w./=-]{1,200}\.[a-z][a-z\d]{1,6}", value))


def _is_path(value: str) -> bool:
    """A key in base64 may begin with a slash too, but it is long and has no dot, dash or underscore."""
    if value.startswith(("~/", "./", "../")) or value[1:3] == ":\\":
        return True
    if not value.startswith("/") or (len(value) >= 32 and not value.islower() and not set(value) & set("._- ")):
        return False
    folder, slash, _ = value[1:].partition("/")
    return bool(slash) and not looks_generated(folder)
