"""Secrets that can be told from the text alone: by a well-known shape, or by the name that they are given.

Every pattern takes linear time: its repeats are bounded, or possessive and start only at the beginning of a word.
"""

import re
from collections.abc import Iterable, Iterator

from toolwatch.core.secret_names import LONGEST_SECRET, is_common, is_placeholder, is_secret

Span = tuple[int, int]

_KEY_PREFIXES = (
    r"sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|hf_|gsk_|xai-|pplx-|tvly-|r8_"
    r"|npm_|pypi-|lsv2_|AIza|ya29\."
)
# In text that was escaped, a key may follow the two characters `\n`.
_WORD_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt]))"
_CUT_REST = r"(?:…[\w.-]*+)?"
_KEY = re.compile(rf"{_WORD_START}(?:{_KEY_PREFIXES})(?P<random>[\w-]++{_CUT_REST})", re.ASCII)
_EXACT_SHAPES = re.compile(
    rf"{_WORD_START}(?:A[KS]IA(?:[A-Z0-9]{{16}}\b|[A-Z0-9]*+…[A-Z0-9]*+)"
    rf"|eyJ[\w-]{{8,}}+(?:\.[\w-]{{2,}}+(?:\.[\w-]*+|(?=…))|(?=…)){_CUT_REST})"
    r"|(?<!\d)\d{8,10}:AA[\w-]{30,}+",  # A Telegram bot's token
    re.ASCII,
)
_URL_PASSWORD = re.compile(r"://[^\s/:@\"']{0,128}+:(?P<secret>[^\s/\"']{1,256})(?:@|(?<=[^\d…])…)")
_BEARER = re.compile(r"Bearer +(?P<secret>[\w.~+/=-]{8,}+)", re.ASCII)

PEM_BEGIN = "-----BEGIN PRIVATE KEY-----"
_PEM_EDGE = re.compile(r"-----(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----")
_PEM_DATA = re.compile(r"[A-Za-z0-9+/]{20,}+=*|^[A-Za-z0-9+/]++=*(?=\r?$)", re.MULTILINE)

_NAME_PARTS = ("token", "pass", "pwd", "secret", "key", "auth", "cookie", "credential")
_SEPARATOR = re.compile(
    rf"(?:{'|'.join(_NAME_PARTS)})(?:word|wd|phrase|orization|_base)?s?_?\d?"
    r"(?P<separator>(?:\\{0,3}[\"'])?\]?[ \t]{0,8}(?::=|=>|[:=](?![:=]))[ \t]{0,8}|[\"'], ?(?=b?[\"'])| )",
    re.IGNORECASE | re.ASCII,
)
_NAME = re.compile(r"(?<![\w-])[\w-]+\Z", re.ASCII)
_QUOTED = re.compile(
    r"""[bru]?(?:"((?:[^"\\\n]|\\.)*+)|'((?:[^'\\\n]|\\.)*+)|\\{1,3}["']((?:[^\\\n]|\\++(?!["']))*+))"""
)
_BARE = re.compile(r"[^\s\"'`&,;()\[\]{}<>\\]*+")
_HEADER_VALUE = re.compile(r"[^\r\n\"'`\\]{0,4096}+")
_HEADER_START = re.compile(r"(?:bearer|basic|token|digest) +[^\s$<{]|[\w.-]++=[^\s=]", re.IGNORECASE)

# A quick test that nearly all text fails. It stops only at a dash or an underscore, and looks back from there.
_KEY_HINT = re.compile(
    r"[-_](?=[\w…-]{12}|[\w…-]{0,11}+\Z)(?:(?<=sk-)|(?<=gh._)|(?<=xox.-)|(?<=(?:hf|r8)_)"
    r"|(?<=(?:pat|app|xai|plx|vly|ypi)-)|(?<=(?:sec|pat|gsk|npm|sv2)_)|(?<=k_(?:live|test)_))",
    re.ASCII,
)
_UNFINISHED = re.compile(
    rf"(?:{_WORD_START}(?:{_KEY_PREFIXES}|A[KS]IA|eyJ|Bearer )[\w.~+/=-]*+"
    r"|://[^\s/:@]{0,128}+:[^\s/]{0,256}+"
    r"|-----BEGIN [A-Z0-9 ]{0,40}+(?:-{1,5}+[\w+/=\r\n\\]*+(?:-{1,5}+[A-Z0-9 ]{0,40}+-{0,4}+)?)?)\Z",
    re.ASCII,
)


def may_have_secret(text: str) -> bool:
    if _may_have_shape(text):
        return True
    return _has_separator(text) and holds_any(text.lower(), _NAME_PARTS)


def find_secrets(text: str) -> Iterator[Span]:
    """Where the secrets in `text` start and end, in no order. They may overlap."""
    if _may_have_shape(text):
        yield from (key.span() for key in _KEY.finditer(text) if _is_key(key))
        yield from (shape.span() for shape in _EXACT_SHAPES.finditer(text))
    yield from (url.span("secret") for url in _URL_PASSWORD.finditer(text) if not is_placeholder(url["secret"]))
    yield from (bearer.span("secret") for bearer in _BEARER.finditer(text) if looks_random(bearer["secret"]))
    yield from _private_keys(text)
    yield from (span for span, certain in _named_values(text) if certain)


def unfinished_from(text: str) -> int:
    """Where a secret may have begun that more text would complete, or `len(text)`."""
    tail = text[-LONGEST_SECRET:]
    starts = [start for (start, end), _ in _named_values(tail) if end == len(tail)]
    if _may_have_shape(tail) and (shape := _UNFINISHED.search(tail)):
        starts.append(shape.start())
    return len(text) - len(tail) + min(starts, default=len(tail))


def ends_inside_private_key(text: str) -> bool:
    """Whether the next line of output belongs to a PEM key that `text` has begun."""
    edges = list(_PEM_EDGE.finditer(text))
    if not edges or edges[-1][1] == "END":
        return False
    last_line = text[edges[-1].end() :].rstrip().rpartition("\n")[2]
    return not last_line or last_line.startswith(("Proc-Type:", "DEK-Info:")) or bool(_PEM_DATA.search(last_line))


def looks_random(value: str) -> bool:
    """Whether a value is unlike a word, a number or a name in code."""
    has_digit = any(map(str.isdigit, value))
    capitals = sum(map(str.isupper, value))
    return (has_digit and len(value) >= 6 and any(map(str.isalpha, value))) or 5 <= capitals < len(value) * 0.7


def holds_any(text: str, parts: Iterable[str]) -> bool:
    for part in parts:  # noqa: SIM110 (`any` takes twice as long, and every printed line comes here)
        if part in text:
            return True
    return False


def positions(text: str, parts: Iterable[str], low: int = 0) -> Iterator[int]:
    """Where each of `parts` is found. `str.find` is many times quicker than a pattern with alternatives."""
    for part in filter(text.__contains__, parts):
        start = low - 1
        while (start := text.find(part, start + 1)) >= 0:
            yield start


def _may_have_shape(text: str) -> bool:
    """Looking for one character is many times quicker than for several, so each test begins with one."""
    return (
        (("-" in text or "_" in text) and _KEY_HINT.search(text) is not None)
        or ("A" in text and holds_any(text, ("AKIA", "ASIA", "AIza", ":AA")))
        or ("J" in text and "eyJ" in text)
        or ("." in text and "ya29." in text)
        or ("/" in text and "://" in text)
        or ("B" in text and "Bearer " in text)
        or ("-" in text and ("-----BEGIN" in text or "-----END" in text))
    )


def _has_separator(text: str) -> bool:
    return ":" in text or "=" in text or "--" in text or ("," in text and ("'," in text or '",' in text))


def _is_key(key: re.Match[str]) -> bool:
    """`hf_hub_download` and `sk-learn-examples` begin like keys, but are made of words."""
    random = key["random"]
    if is_placeholder(random) or len(random) < (4 if "…" in random else 16):
        return False
    longest = max(re.split("[-_]", random), key=len)
    return len(longest) >= 16 or looks_random(longest) or (key[0].startswith("sk-") and looks_random(random))


def _private_keys(text: str) -> Iterator[Span]:
    """A whole PEM key is one secret. Of one that lacks its first or last line, each line of data is."""
    edges = list(_PEM_EDGE.finditer(text))
    for before, after in zip([None, *edges], [*edges, None], strict=True):
        begin = before if before and before[1] == "BEGIN" else None
        end = after if after and after[1] == "END" else None
        low, high = before.end() if before else 0, after.start() if after else len(text)
        if begin and end:
            if _PEM_DATA.search(text, low, high):
                yield begin.start(), end.end()
        elif begin:
            yield from (data.span() for data in _PEM_DATA.finditer(text, low, min(high, low + LONGEST_SECRET)))
        elif end:
            yield from (data.span() for data in _PEM_DATA.finditer(text, max(low, high - LONGEST_SECRET), high))


def _named_values(text: str) -> Iterator[tuple[Span, bool]]:
    """Each value that follows a secret's name, and whether it is certainly a secret and not code or prose."""
    lowered = text.encode("ascii", "replace").decode().lower()  # Unlike `text.lower()`, it keeps every position.
    position = 0
    for start in sorted(positions(lowered, _NAME_PARTS)):
        found = _SEPARATOR.match(text, start) if start >= position else None
        if not found or (found["separator"] == " " and "--" not in text[max(start - 32, 0) : start]):
            continue
        name = _NAME.search(text, max(start - 64, 0), found.start("separator"))
        if name and is_secret(name[0]) and (value := _value_after(name, found["separator"], found.end())):
            yield value
            (_, position), _ = value


def _value_after(name: re.Match[str], separator: str, start: int) -> tuple[Span, bool] | None:
    text, is_option = name.string, name[0].startswith("--")
    if separator == " " and (not is_option or text.startswith("-", start)):
        return None
    if quoted := _QUOTED.match(text, start):
        span = quoted.span(quoted.lastindex or 0)
        value = text[slice(*span)]
        if "," in separator:  # A header as a pair, or just two words in a list.
            return span, looks_random(value) or bool(_HEADER_START.match(value))
        # In `input("Password: ")`, the quote closes a string.
        return span, not (is_placeholder(value) or value.startswith((")", ",", " ")))
    if name[0].lower().endswith(("authorization", "cookie")) and ":" in separator:
        header = _HEADER_VALUE.match(text, start)
        if header and (_HEADER_START.match(header[0]) or header[0].lower().strip() in ("bearer", "basic")):
            return header.span(), bool(_HEADER_START.match(header[0]))
    bare = _BARE.match(text, start)
    assert bare
    value, following = bare[0], text[bare.end() : bare.end() + 1]
    if is_placeholder(value) or following in ("(", "[") or value.startswith(("$", "/", "~/", "./")):
        return bare.span(), False
    if is_option or (
        separator == "=" and (name[0].isupper() or text[name.start() - 1 : name.start()] in ("?", "&", ";"))
    ):
        return bare.span(), separator != " " or not (value.isalpha() and value.isupper())  # Not `--token TOKEN`
    is_variable = value.replace(".", "_").isidentifier() and (following in (",", ")") or _names_a_secret(value))
    if separator == "=":
        return bare.span(), looks_random(value) or not (is_variable or is_common(value))
    return bare.span(), looks_random(value) and not ("." in value and is_variable)


def _names_a_secret(code: str) -> bool:
    return "." in code or (is_secret(code) and "_" in code)
