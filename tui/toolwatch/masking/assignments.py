"""Secrets that text gives a name: in a `.env` file, code, YAML, JSON, XML, a header or the query of an address.

Each search starts at a part of a secret's name, and no text is read for two values, so the time is linear.
"""

import re
from collections.abc import Iterator

from toolwatch.masking.names import NAME_PARTS, Secrecy, is_password_name, is_secret, secrecy_of
from toolwatch.values.credentials import SHORTEST_SECRET, Span, is_common, is_placeholder, looks_generated

Candidate = tuple[Span, bool]
"""A value in a secret's place, and whether it is one. If it is not, more text may still make it one."""

_QUOTE = r"""(?:\\{0,3}["'`])"""
_SEPARATORS = (
    rf"{_QUOTE}?,?(?:\s|\\n){{1,40}}+{_QUOTE}?[vV]alue{_QUOTE}? ?[:=] ?",  # name: X, value: S
    r"</(?:key|name)>\s{0,40}+<(?:string|value)>",
    r">(?:<!\[CDATA\[)?",
    rf"(?:: ?[A-Za-z&][\w.\[\]| ]{{0,40}}?(?<! )| string) ?= ?(?=[bru]?{_QUOTE})",  # X: str = "S"
    r": [>|]-?\r?\n {1,40}+",  # YAML's value on the next line
    r"(?::\*\*|\*\*:| {1,24}+\|) {1,24}+",  # Markdown
    rf"{_QUOTE}?\]?[ \t]{{0,24}}+(?::=|=>|[!=]==?|[:=](?!:))[ \t]{{0,8}}+(?:\[(?={_QUOTE}))?",
    rf"{_QUOTE}, ?(?=b?{_QUOTE})|\((?={_QUOTE})",  # ("X", "S") and setX("S")
    r" is:? |[ \t]{1,24}+",
)
_AFTER_NAME_PART = re.compile(rf"[\w-]{{1,64}}+(?P<separator>{'|'.join(_SEPARATORS)})", re.ASCII)
_NAME_BACKWARDS = re.compile(r"(?:(?![nrt]\\)[\w-])*+", re.ASCII)
# What may stand before a name at the start of a line: indentation, a line's number, a mark of a diff or a list.
_LINE_START = re.compile(r"(?:^|\\n|:\d+:)[\s\d→|#>+-]*(?:(?:export|set|ENV|ARG) +)?\Z", re.MULTILINE)

_QUOTED = re.compile(
    r"""[bruf]?(?:\"\"\"((?:(?!\"\"\").)*+)|"((?:[^"\\\n]|\\.)*+)|'((?:[^'\\\n]|\\.)*+)|`([^`\s]*+)(?=`|\Z)"""
    r"""|\\{1,3}["']((?:[^\\\n]|\\++(?!["']))*+))"""
)
_USER_BEFORE_PASSWORD = re.compile(
    rf"(?:\w{{0,24}}\(|\[)?\s{{0,40}}+(?:{_QUOTE}[^\"'\n]{{0,128}}+[\"']|[\w.]{{1,64}}+), ?(?={_QUOTE})"
)
_IN_LINE = r"(?:[^\r\n\\]|\\(?![nr]))"  # A line may also end in the two characters `\n`.
# After `PGPASSWORD=S` a line may go on with a comment, or with the command that the variable is for.
_AFTER_SETTING = (
    r"[ \t]{1,40}+(?:[#&|\\]|\w{1,64}+=|\.{0,2}/|\S{1,64}+ -|(?:psql|pg_\w+|mysql\w*|python[\d.]*|pytest|uv|pip|node"
    r"|npm|npx|docker|make|curl|git|gh|aws|bash|sh|ssh|sudo|go|cargo|java|toolwatch)(?!\S))|; "
)
_SETTING = re.compile(rf"(?:(?!{_AFTER_SETTING}){_IN_LINE})*+")
# One word with nothing but a comment after it, as in YAML or an INI file
_ONLY_WORD = re.compile(rf"(?![{{\[(])((?:(?! ){_IN_LINE}){{1,512}}+)(?<![,;:{{\[(|>]) {{0,40}}+(?:#|(?!{_IN_LINE}))")
_SHELL_WORD = re.compile(r"(?:[^\s\"'`\\,;]|[,;](?![\s\"']|\w{1,64}+=|\Z))*+")
_WORD = re.compile(r"(?:[^\s\"'`,;()\[\]{}<>\\&]|&(?!\w{1,64}+=|&))*+")
_QUERY_VALUE = re.compile(r"[^&#\s<>)\"'`\\]*+")
_CONNECTION_VALUE = re.compile(r"[^;\r\n\"'`\\]*+")
_ELEMENT_TEXT = re.compile(r"(?:(?!\]\]>)[^<\r\n])*+")
_HEADER_VALUE = re.compile(r"[^\r\n\"'`\\]*+")

_HEADER = re.compile(r"(?:bearer|basic|token|digest|apikey|bot) +[^\s$<{]|[\w.-]++=[^\s=]", re.IGNORECASE)
_CODE = re.compile(r"[A-Za-z_][\w.]{2,64}+(?:[(\[](?:.*[)\]])?,?|,)|(?:os|self|settings|config|args)\.[\w.]+")
_TYPE = re.compile(
    r"\w*(?:[Ss]tr|[Ss]tring|[Bb]ytes|Type|Field|Input|Any)!?|int|bool|boolean|number|any|text|write|read"
)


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
        if (secrecy_of(name) or name.endswith("login")) and not name.startswith("--"):
            before = text[max(start - 40, 0) : start]
            span, is_one = _value(text, before, name, after["separator"], after.end())
            yield span, is_one
            # A short value that is no secret may hold one, as in `key="password=S"`.
            position = span[1] if is_one or span[1] - span[0] > 200 else after.end()


def _value(text: str, before: str, name: str, separator: str, start: int) -> Candidate:
    """The value that begins at `start`. Where it ends depends on the kind of text that the name stands in."""
    sign = separator.strip(" \t\\\"'`[]")
    takes_user = name.lower().endswith(("auth", "login")) and sign != ","
    if takes_user and (user := _USER_BEFORE_PASSWORD.match(text, start)):  # auth=("bob", "S")
        name, sign, start = "password", "=", user.end()
    trust = _trust_in(name, separator, sign)
    if quoted := _QUOTED.match(text, start):
        value = quoted[quoted.lastindex or 0]
        # In `input("Password: ")`, the quote closes a string.
        is_one = not value.startswith((")", ",", " ")) and is_secret(name, value, trust)
        return quoted.span(quoted.lastindex or 0), is_one or (sign == "," and _is_header(name, value))
    if sign.startswith((">", "</")):
        end = _end_of(_ELEMENT_TEXT, text, start)
        if text[end : end + 2] == "<":  # The next piece shows whether the element ends here.
            return (start, end + 1), False
        return (start, end), text.startswith(("</", "]]>"), end) and is_secret(name, text[start:end].strip())
    if sign == ":" and name.lower().endswith(("authorization", "cookie")):
        end = _end_of(_HEADER_VALUE, text, start)
        if _HEADER.match(text, start, end) or text[start:end].lower().strip() in ("bearer", "basic"):
            return (start, end), _is_header(name, text[start:end])
    if separator == "=" and (pattern := _pattern_of_setting(before, name)):
        end = _end_of(pattern, text, start)
        value = text[start:end].strip()
        if pattern is _SHELL_WORD and value.endswith(")") and "(" not in value:
            value, end = value[:-1], end - 1
        return (start, end), not _CODE.fullmatch(value) and is_secret(name, value)
    starts_line = sign in (":", "=") and separator[0] not in "\"'\\" and _LINE_START.search(before)
    if (starts_line or sign.lower().endswith(("value:", "value="))) and (word := _ONLY_WORD.match(text, start)):
        end = len(text) if word.end() == len(text) else word.end(1)  # More words may yet follow.
        return (start, end), _is_secret_setting(name, separator, word[1], trust)
    end = _end_of(_WORD, text, start)
    value = text[start:end]
    if separator != "=" or is_common(value) or value == name:
        trust = min(trust, Secrecy.LIKELY)
    return (start, end), not _is_code(value, text[end : end + 1]) and is_secret(name, value, trust)


def _trust_in(name: str, separator: str, sign: str) -> Secrecy:
    """How surely what follows a name is its value."""
    if sign in ("", "|", "is", "is:"):  # `password S`, as in `.netrc`, a command, a table or a sentence
        if secrecy_of(name) is not Secrecy.CERTAIN:
            return Secrecy.NONE
        is_clear = name.isupper() or name.startswith("-") or (sign and is_password_name(name))
        return Secrecy.LIKELY if is_clear else Secrecy.POSSIBLE
    if sign in (",", "(", "==", "!=", "===", "!=="):  # Perhaps two words in a list, or a name that is looked up
        return Secrecy.LIKELY if is_password_name(name) or name.isupper() else Secrecy.POSSIBLE
    if name == "PASS" and sign == ":":  # A test's result
        return Secrecy.NONE
    is_parsers_token = name == "token" and separator[0] in ": " and separator[-1] == " "  # `Unexpected token: 'if'`
    return Secrecy.LIKELY if is_parsers_token else Secrecy.CERTAIN


def _pattern_of_setting(before: str, name: str) -> re.Pattern[str] | None:
    """For the value of `NAME=value` in an address, a connection string, a `.env` file or a shell command."""
    if before.endswith(("?", "&", "&amp;")):
        return _QUERY_VALUE
    if before.endswith(";"):
        return _CONNECTION_VALUE
    if name.isupper():
        return _SETTING if _LINE_START.search(before) else _SHELL_WORD
    return None


def _is_secret_setting(name: str, separator: str, word: str, trust: Secrecy) -> bool:
    """For a line such as `password: word`, which may be a setting or a line of code."""
    repeats_name = word.lower().rpartition(".")[2].replace("_", "") == name.lower().replace("_", "")
    if _CODE.fullmatch(word) or _TYPE.fullmatch(word) or repeats_name:
        return False
    if " =" in separator:  # As in Python, so a plain word is more often a variable.
        if _is_code(word, ""):
            return False
        may_be_word = is_password_name(name) and word.isalpha() and len(word) >= SHORTEST_SECRET
    else:
        may_be_word = separator == "=" or is_password_name(name) or not name.isalpha()
    return is_secret(name, word, trust if may_be_word else min(trust, Secrecy.LIKELY))


def _is_header(name: str, value: str) -> bool:
    is_name = name.lower().endswith(("authorization", "cookie"))
    return is_name and bool(_HEADER.match(value)) and not is_placeholder(value)


def _is_code(value: str, following: str) -> bool:
    """Whether a value with no quotes is a call or a variable."""
    if following in ("(", "["):
        return True
    if not value.replace(".", "_").isidentifier() or looks_generated(value):
        return False
    is_argument = following in (",", ")") and not value[-1].isdigit()
    has_secrets_name = secrecy_of(value) and not value[-1].isdigit() and ("_" in value or not value.islower())
    return "." in value or is_argument or bool(has_secrets_name)


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    """The end of a pattern that matches everywhere, if only the empty text."""
    match = pattern.match(text, start)
    assert match
    return match.end()
