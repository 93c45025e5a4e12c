"""Secrets that their own shape gives away: a vendor's key, a JWT, a private key, the secret part of an address.

Every pattern takes linear time: its repeats are bounded, or possessive and start only at the beginning of a word.
"""

import re
import string
from collections.abc import Iterator
from itertools import groupby

from toolwatch.values.credentials import LONGEST_SECRET, Span, is_placeholder, looks_generated, looks_like_credential

# Each ends in a dash, an underscore or a dot.
_KEY_PREFIXES = (  # noqa: SIM905
    "sk- sk_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- glptt- gldt- xoxa- xoxb- xoxe- "
    "xoxp- xoxr- xoxs- xapp- hf_ gsk_ xai- pplx- tvly- r8_ nvapi- pcsk_ lsv2_ npm_ pypi- rubygems_ dckr_pat_ ya29. "
    "GOCSPX- SG. hvs. dp.pt. dop_v1_ doo_v1_ shpat_ shpss_ sq0atp- sq0csp- lin_api_ ntn_ sbp_ sb_secret_ glsa_ glc_ "
    "sntrys_ sntryu_ pul- PMAK- NRAK- xkeysib- pscale_tkn_ pscale_pw_ tskey- AGE-SECRET-KEY-"
).split()
_OTHER_PREFIXES = ["AKIA", "ASIA", "AIza", "ATATT", "dapi", "eyJ", "Bearer "]
# In text that was escaped, a key may follow the two characters `\n`.
_WORD_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt]))"
_CUT_REST = r"(?:…[\w.-]*+)?"

# To look back from a dash or an underscore is many times quicker than to try each prefix at each character.
_AFTER_PREFIX = "|".join(
    f"(?<={_WORD_START}({'|'.join(map(re.escape, prefixes))}))"
    for _, prefixes in groupby(sorted(_KEY_PREFIXES, key=len), key=len)
)
_KEY = re.compile(
    rf"[-_.](?=[\w-]{{16}}|[\w-]{{0,15}}+…)(?:{_AFTER_PREFIX})[\w-]++(?:\.[\w-]{{16,}}+)*+{_CUT_REST}", re.ASCII
)
_URL_PASSWORD = (
    r"://(?:(?:(?<!http://)(?<!https://)(?<!ws://)(?<!wss://))|(?![^\s/:@]{0,128}+:\d{1,5}[/?#]))[^\s/:@\"'\[]{0,128}+:"
    r"([^\s\"'@…]{1,256}+(?:@[^\s\"'@/?,]{0,256}+(?=@))*+)(?:@|(?<!\d)(?=…))"
)
_WEBHOOK = (
    r"://(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks"
    r"|[\w-]{1,64}\.webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/([\w/@-]{8,}+)"
)
# A character and a text that must be there, the pattern, and what its first group must be. One character is found
# many times more quickly than several, and either more quickly than a pattern.
_SHAPES = [
    (letter, cue, re.compile(pattern, re.ASCII), is_secret)
    for letter, cue, pattern, is_secret in (
        ("K", "AKIA", rf"{_WORD_START}(AKIA(?:[A-Z0-9]{{16}}\b|[A-Z0-9]*+…[A-Z0-9]*+))", bool),
        ("I", "ASIA", rf"{_WORD_START}(ASIA(?:[A-Z0-9]{{16}}\b|[A-Z0-9]++…[A-Z0-9]*+))", bool),
        ("z", "AIza", rf"{_WORD_START}(AIza(?=[\w…-]{{16}})[\w-]*+{_CUT_REST})", bool),
        ("A", "ATATT", rf"{_WORD_START}(ATATT[\w=-]{{30,}}+)", bool),
        ("K", "SK", rf"{_WORD_START}(SK[\da-f]{{32}})\b", bool),  # Twilio
        ("d", "dapi", rf"{_WORD_START}(dapi[\da-f]{{32}})\b", bool),  # Databricks
        ("-", "-us", r"\b([\da-f]{32}-us\d{1,2})\b", bool),  # Mailchimp
        ("A", ":AA", r"(?<!\d)(\d{8,10}:AA[\w-]{30,}+)", bool),  # A Telegram bot's token
        ("J", "eyJ", rf"{_WORD_START}(eyJ[\w-]{{8,}}+(?:(?:\.[\w-]*+){{2,4}}|(?:\.[\w-]*+)?(?=…)){_CUT_REST})", bool),
        ("B", "Bearer ", r"Bearer +([\w.~+/=-]{8,}+)", looks_like_credential),
        ("/", "://", _URL_PASSWORD, lambda password: not is_placeholder(password)),
        ("@", "://", r"://([\w.~%-]{8,256}+)(?::x-oauth-basic|:)?@", looks_generated),  # A token as the user's name
        ("@", "@tcp(", r":([^\s:\"']{1,256})@tcp\(", lambda password: not is_placeholder(password)),  # Go's MySQL
        ("/", "://", _WEBHOOK, looks_like_credential),
        ("?", "://", r"[?&](?:sig|(?:X-Amz-|X-Goog-)?[Ss]ignature|code|appid)=([\w%+/=.~-]{16,}+)", looks_generated),
    )
]

PEM_BEGIN = "-----BEGIN PRIVATE KEY-----"
_PEM_EDGE = re.compile(r"-----(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----")
_PEM_DATA = re.compile(r"[A-Za-z0-9+/]{20,}+=*|^[A-Za-z0-9+/]++=*(?=\r?$)", re.MULTILINE)

_PREFIXES = (*_KEY_PREFIXES, *_OTHER_PREFIXES)
_PARTS_OF_PREFIXES = {prefix[:length] for prefix in _PREFIXES for length in range(1, len(prefix))}
_PREFIX_CHARACTERS = string.ascii_letters + string.digits + "_.-"
_KEY_CHARACTERS = _PREFIX_CHARACTERS + "~+/=:"
_PREFIX = re.compile(rf"{_WORD_START}(?:{'|'.join(map(re.escape, _PREFIXES))})")
_ANY_PREFIX = re.compile(  # Quicker than `_PREFIX`, since each letter of a text is compared with few alternatives.
    "|".join(
        f"{letter}(?:{'|'.join(re.escape(prefix[1:]) for prefix in prefixes)})"
        for letter, prefixes in groupby(sorted(_PREFIXES), key=lambda prefix: prefix[0])
    )
)
_OPEN_URL = re.compile(r"://(?:[^\s/:@]{0,128}+:[^\s]{0,256}+|(?:hooks\.|discord)\S{0,256}+|[\w-]{0,128}+)\Z")
_OPEN_PEM = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,40}+(?:-{1,5}+[\w+/=\r\n\\]*+(?:-{1,5}+[A-Z0-9 ]{0,40}+-{0,4}+)?)?\Z", re.ASCII
)

# Nearly every shape holds a long word, and most text holds none.
_WORD_CHARACTERS = bytes(chr(code) in _PREFIX_CHARACTERS.replace(".", "") for code in range(256))
_LONG_WORD = bytes([True] * 16)


def find(text: str) -> list[Span]:
    """The spans come in no order, and may overlap."""
    spans = list(_private_keys(text)) if "-" in text and "-----" in text else []
    if not _may_have_shape(text):
        return spans
    spans += ((key.start(key.lastindex or 0), key.end()) for key in _KEY.finditer(text) if _is_key(key))
    for letter, cue, pattern, is_secret in _SHAPES:
        if letter in text and cue in text:
            spans += (found.span(1) for found in pattern.finditer(text) if is_secret(found[1]))
    return spans


def unfinished_from(text: str) -> int:
    """Where a secret may have begun that more text would complete, or `len(text)`."""
    start, word = len(text), len(text.rstrip(_KEY_CHARACTERS))
    if "B" in text and text.endswith("Bearer ", 0, word):
        start = word - len("Bearer ")
    elif _ANY_PREFIX.search(text, word) and (key := _PREFIX.search(text, word)):
        start = key.start()
    elif len(text) - word >= 12 and any(map(str.isdigit, text[word : word + 64])):  # Some keys have no prefix.
        start = word
    if "://" in text and (url := _OPEN_URL.search(text, max(len(text) - LONGEST_SECRET, 0))):
        start = min(start, url.start())
    if "-----" in text and (pem := _OPEN_PEM.search(text, max(len(text) - LONGEST_SECRET, 0))):
        start = min(start, pem.start())
    return start


def ends_inside_prefix(text: str) -> bool:
    """True for `key ghp`, which the next piece may turn into a key."""
    return text[len(text.rstrip(_PREFIX_CHARACTERS)) :] in _PARTS_OF_PREFIXES


def ends_inside_private_key(text: str) -> bool:
    """Whether the next line of output belongs to a PEM key that `text` has begun."""
    edges = list(_PEM_EDGE.finditer(text))
    if not edges or edges[-1][1] == "END":
        return False
    last_line = text[edges[-1].end() :].rstrip().rpartition("\n")[2]
    return not last_line or last_line.startswith(("Proc-Type:", "DEK-Info:")) or bool(_PEM_DATA.search(last_line))


def _may_have_shape(text: str) -> bool:
    return (
        text.encode("ascii", "replace").translate(_WORD_CHARACTERS).find(_LONG_WORD) >= 0
        or "…" in text
        or "@" in text
        or ("/" in text and "://" in text)
        or ("B" in text and "Bearer " in text)
    )


def _is_key(key: re.Match[str]) -> bool:
    """`hf_hub_download` and `sk-learn-examples` begin like keys, but are made of words."""
    rest = key[0][1:]
    if is_placeholder(rest.rpartition("-")[2].rpartition("_")[2] or rest) and not looks_generated(rest):
        return False
    if looks_generated(rest) or any(len(word) >= 16 for word in re.split("[-_.]", rest)):
        return True
    return key[key.lastindex or 0] in ("sk-", "xoxb-", "xoxp-") and sum(map(str.isdigit, rest)) >= 3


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
