"""Secrets that text gives a name: in a `.env` file, code, YAML, JSON, XML, a header or the query of an address.

Each search starts at a part of a secret's name, and no text is read for two values, so the time is linear.
"""

import re
from collections.abc import Iterator

from toolwatch.core.secret_names import NAME_PARTS, Secrecy, is_password_name, is_secret, secrecy_of
from toolwatch.core.secret_values import Span, is_common, is_placeholder, looks_generated

Candidate = tuple[Span, bool]
"""A value in a secret's place, and whether it is one. If it is not, more text may still make it one."""

_QUOTE = r"""(?:\\{0,3}["'])"""
_AFTER_NAME_PART = re.compile(
    rf"[\w-]{{1,64}}+(?P<separator>"
    rf"{_QUOTE}?,?(?:\s|\\n){{1,40}}+{_QUOTE}?[vV]alue{_QUOTE}? ?[:=] ?"  # name: X, value: S
    rf"|</(?:key|name)>\s{{0,40}}+<(?:string|value)>"
    rf"|: ?[A-Za-z&][\w.\[\]| ]{{0,40}}?(?<! ) ?= ?(?=[bru]?{_QUOTE})"  # X: str = "S"
    rf"|{_QUOTE}?\]?[ \t]{{0,24}}+(?::=|=>|[!=]==?|[:=](?!:))[ \t]{{0,8}}+"
    rf"|{_QUOTE}, ?(?=b?{_QUOTE})|\((?={_QUOTE})|>| is:? |[ \t]{{1,24}}+)",
    re.ASCII,
)
_NAME_BACKWARDS = re.compile(r"(?:(?![nrt]\\)[\w-])*+", re.ASCII)
# What may stand before a name at the start of a line: indentation, a line's number, a mark of a diff or a list.
_LINE_START = re.compile(r"(?:^|\\n|:\d+:)[\s\d→|#>+-]*(?:(?:export|set|ENV|ARG) +)?\Z", re.MULTILINE)

_QUOTED = re.compile(
    r"""[bruf]?(?:\"\"\"((?:(?!\"\"\").)*+)|"((?:[^"\\\n]|\\.)*+)|'((?:[^'\\\n]|\\.)*+)"""
    r"""|\\{1,3}["']((?:[^\\\n]|\\++(?!["']))*+))"""
)
_USER_AND_PASSWORD = re.compile(
    rf"(?:\w{{0,24}}\(|\[)?\s*+(?:{_QUOTE}[^\"'\n]{{0,128}}+[\"']|[\w.]{{1,64}}+), ?(?={_QUOTE})"
)
_IN_LINE = r"(?:[^\r\n\\]|\\(?![nr]))"  # A line may also end in the two characters `\n`.
_SHORT_LINE = re.compile(rf"{_IN_LINE}{{0,512}}+")
# After `PGPASSWORD=S` a line may go on with a comment, or with the command that the variable is for.
_AFTER_SETTING = (
    r"[ \t]{1,40}+(?:[#&|\\]|\w{1,64}+=|\.{0,2}/|\S{1,64}+ -|(?:psql|pg_\w+|mysql\w*|python[\d.]*|pytest|uv|pip|node|npm"
    r"|npx|docker|make|curl|git|gh|aws|bash|sh|ssh|sudo|go|cargo|java|toolwatch)(?!\S))|; "
)
_SETTING = re.compile(rf"(?:(?!{_AFTER_SETTING}){_IN_LINE})*+")
_SHELL_WORD = re.compile(r"(?:[^\s\"'`\\,;]|[,;](?![\s\"']|\w+=|\Z))*+")
_UP_TO = {
    mark: re.compile(rf"[^{ends}\r\n\"'`\\]*+") for mark, ends in {"&": r"&#\s<>)", ";": ";", "<": "<", "": ""}.items()
}
_CODE = re.compile(
    r"[A-Za-z_][\w.]{2,64}+(?:[(\[](?:[rbf]?[\"')]|\*\*|\d{1,3}\)\Z|\Z|[A-Za-z_][\w.]*+[,()\[\]=]|[\d:-]{1,8}\])|,\s*+\Z)|(?:os|self|settings|config|base64)\."
)
_WORD = re.compile(r"(?:[^\s\"'`,;()\[\]{}<>\\&]|&(?!\w+=|&))*+")
_HEADER = re.compile(r"(?:bearer|basic|token|digest|apikey|bot) +[^\s$<{]|[\w.-]++=[^\s=]", re.IGNORECASE)
_TYPE = re.compile(r"(?:[A-Z][a-z]+)+|str|bytes|int|bool|boolean|number|any|text|read|write|inherit")


def find(text: str) -> list[Candidate]:
    lowered = text.lower() if text.isascii() else text.encode("ascii", "replace").decode().lower()  # Same positions
    parts = []
    for word in NAME_PARTS:  # `in` is many times quicker than a pattern with alternatives.
        if word in lowered:
            parts += [found.start() for found in re.finditer(word, lowered)]
    return list(_candidates(text, sorted(parts))) if parts else []


def _candidates(text: str, parts: list[int]) -> Iterator[Candidate]:
    position = 0
    for part in parts:
        after = _AFTER_NAME_PART.match(text, part) if part >= position else None
        if not after:
            continue
        start = part - _end_of(_NAME_BACKWARDS, text[max(part - 64, 0) : part][::-1], 0)
        name = text[start : after.start("separator")]
        if secrecy_of(name) and not name.startswith("--"):
            before = text[max(start - 40, 0) : start]
            span, is_one = _value(text, before, name, after["separator"], after.end())
            yield span, is_one
            # A short value that is no secret may hold one, as in `key="password=S"`.
            position = span[1] if is_one or span[1] - span[0] > 200 else after.end()


def _value(text: str, before: str, name: str, separator: str, start: int) -> Candidate:
    """The value that begins at `start`. Where it ends depends on the kind of text that the name stands in."""
    sign = separator.strip(" \t\\\"']")
    if (
        name.lower().endswith("auth")
        and sign != ","
        and (pair := _USER_AND_PASSWORD.match(text, start - (sign == "(")))
    ):
        name, sign, start = "password", "=", pair.end()
    trust = _trust_in(name, separator, sign)
    if quoted := _QUOTED.match(text, start):
        value = quoted[quoted.lastindex or 0]
        # In `input("Password: ")`, the quote closes a string.
        is_one = not value.startswith((")", ",", " ")) and is_secret(name, value, trust)
        return quoted.span(quoted.lastindex or 0), is_one or (sign == "," and _is_header(name, value))
    if sign.endswith(">") and sign != "=>":
        end = _end_of(_UP_TO["<"], text, start)
        if text[end : end + 2] == "<":  # The next piece shows whether the element ends here.
            return (start, end + 1), False
        return (start, end), text.startswith("</", end) and is_secret(name, text[start:end].strip(), trust)
    if sign == ":" and name.lower().endswith(("authorization", "cookie")):
        end = _end_of(_UP_TO[""], text, start)
        if _HEADER.match(text, start, end) or text[start:end].lower().strip() in ("bearer", "basic"):
            return (start, end), _is_header(name, text[start:end])
    if separator == "=" and (end := _end_of_setting(text, before, name, start)):
        return (start, end), not _CODE.match(text[start:end]) and is_secret(name, text[start:end].strip())
    if sign in (":", "=") or sign.endswith(("alue:", "alue=")):
        is_setting = "alue" in sign or (separator[0] not in "\"'\\" and _LINE_START.search(before))
        if is_setting and (end := _end_of_only_word(text, start)):
            value = text[start:end]
            is_plain = (
                is_password_name(name) and (sign != "=" or not value.isidentifier()) and not _TYPE.fullmatch(value)
            )
            trust = min(trust, Secrecy.CERTAIN if is_plain else Secrecy.LIKELY)
            return (start, end), not _is_code(value, "") and is_secret(name, value, trust)
    end = _end_of(_WORD, text, start)
    value = text[start:end]
    if separator != "=" or is_common(value) or not (is_password_name(name) or "_" in name):
        trust = min(trust, Secrecy.LIKELY)
    return (start, end), not _is_code(value, text[end : end + 1]) and is_secret(name, value, trust)


def _trust_in(name: str, separator: str, sign: str) -> Secrecy:
    """How surely what follows a name is its value."""
    if sign in ("", "is", "is:"):  # `password S`, as in `.netrc` or a sentence
        if secrecy_of(name) is not Secrecy.CERTAIN:
            return Secrecy.NONE
        return Secrecy.LIKELY if sign and is_password_name(name) else Secrecy.POSSIBLE
    if sign in (",", "(", "==", "!=", "===", "!=="):  # Perhaps two words in a list, or a name that is looked up
        return Secrecy.LIKELY if is_password_name(name) or name.isupper() else Secrecy.POSSIBLE
    if name == "PASS" and sign == ":":  # A test's result
        return Secrecy.NONE
    is_parsers_token = name == "token" and separator[0] in ": " and separator[-1] == " "  # `Unexpected token: 'if'`
    return Secrecy.LIKELY if is_parsers_token else Secrecy.CERTAIN


def _end_of_setting(text: str, before: str, name: str, start: int) -> int | None:
    """Where the value of `NAME=value` ends in an address, a connection string, a `.env` file or a shell command."""
    if before.endswith(("?", "&", "&amp;")):
        return _end_of(_UP_TO["&"], text, start)
    if before.endswith(";"):
        return _end_of(_UP_TO[";"], text, start)
    if not name.isupper():
        return None
    if not _LINE_START.search(before):
        end = _end_of(_SHELL_WORD, text, start)
        return end - (text[end - 1] == ")" and "(" not in text[start:end])
    return _end_of(_SETTING, text, start)


def _end_of_only_word(text: str, start: int) -> int | None:
    """Where the value ends, if it is one word with nothing but a comment after it, as in YAML or an INI file."""
    line = text[start : _end_of(_SHORT_LINE, text, start)]
    word, _, rest = line.partition(" ")
    if (
        word
        and rest.lstrip()[:1] in ("", "#")
        and word[-1] not in ",;:{[(|>"
        and word[0] not in "{[("
        and len(line) < 512
    ):
        return start + len(word)
    return None


def _is_header(name: str, value: str) -> bool:
    return (
        name.lower().endswith(("authorization", "cookie")) and bool(_HEADER.match(value)) and not is_placeholder(value)
    )


def _is_code(value: str, following: str) -> bool:
    """Whether a value with no quotes is a call or a variable."""
    if following in ("(", "[") or _CODE.match(value):
        return True
    if not value.replace(".", "_").isidentifier() or looks_generated(value):
        return False
    return (
        "." in value
        or (following in (",", ")") and not value[-1].isdigit())
        or bool(secrecy_of(value) and ("_" in value or is_common(value) or not value.islower()))
    )


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    """The end of a pattern that matches everywhere, if only the empty text."""
    match = pattern.match(text, start)
    assert match
    return match.end()
