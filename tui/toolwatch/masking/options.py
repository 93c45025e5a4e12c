"""Secrets that a command line gives to an option: `--token S`, `--key S`, `curl -u admin:S`, `mysql -pS`."""

import re
from collections.abc import Iterator

from toolwatch.masking.assignments import Candidate
from toolwatch.masking.names import is_secret, secrecy_of
from toolwatch.values.credentials import is_file, is_harmless, looks_generated, looks_like_credential

_OPTION = re.compile(
    r"-(?<![^\s\"'\[(]-)(?:-[A-Za-z][\w-]{0,64}+(?:=| ++(?!-)|[\"'], (?=[\"'][^-]))|[uUpPakw] *+(?!-))"
)
_VALUE = re.compile(r"""\\?"((?:[^"\\\n]|\\[^"])*+)|'([^'\n]*+)|((?:[^\s"'`\\;]|;(?!\s))*+)""")
_COMMAND_CHARS = 400
# The commands in which an option of one letter takes a password. MySQL's `-p` takes one only with no space between.
_PASSWORD_OPTIONS = {
    option: re.compile(rf"\b(?:{commands})\b(?:[^\n|;&]|(?<=\\)\n)*+\Z")
    for option, commands in {
        "-p": r"mysql\w*|mariadb[\w-]*|sshpass|7za?",
        "-p ": r"sshpass(?= \Z)|(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore)?(?= -| mongodb)|twine",
        "-P ": r"sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub",
        "-a ": r"redis-cli",
        "-w ": r"ldap(?:search|add|modify|delete|whoami)",
    }.items()
}
_USER_OPTIONS = ("-u", "-U", "--user", "--proxy-user", "--auth")


def find(text: str) -> Iterator[Candidate]:
    position = 0
    while option := _OPTION.search(text, position):
        position, name = option.end(), option[0].rstrip("= ,\"'")
        if name.startswith("--") and name not in _USER_OPTIONS and not secrecy_of(name):
            continue
        value = _VALUE.match(text, position)
        assert value and value.lastindex
        (start, end), word = value.span(value.lastindex), value[value.lastindex]
        if name in _USER_OPTIONS and ":" in word:
            user, _, password = word.partition(":")
            is_group = password == user or (user.isdigit() and password.isdigit())  # `docker run -u 1000:1000`
            start += len(user) + 1
            is_one = not (
                is_group or is_harmless(password) or password.startswith("//") or user.startswith(("$(", "+"))
            )
        elif name in ("-k", "--key"):  # Also a test's name for pytest, a column for sort, and a key's file.
            is_one = _is_key(word, name)
        elif name.startswith("--"):
            is_usage = option[0].endswith(" ") and word.rstrip("],").replace("_", "").isalpha() and word.isupper()
            is_switch = name.startswith(("--no-", "--ask-", "--use-", "--with-"))
            is_one = not (is_usage or is_switch) and is_secret(name, word)
        else:
            commands = _PASSWORD_OPTIONS.get(option[0][:3])
            command = commands and commands.search(text, max(option.start() - _COMMAND_CHARS, 0), option.start())
            is_one = bool(command) and not is_harmless(word)
        yield (start, end), is_one
        if is_one or end - start > 200:  # A short value that is no secret may be a command that holds one.
            position = end


def _is_key(word: str, option: str) -> bool:
    if " " in word or "://" in word or is_file(word) or not looks_like_credential(word):
        return False
    if option == "--key":
        return "/" not in word or looks_generated(word)
    return looks_generated(word) or (
        len(word) >= 8 and not re.search(r"test|[\[,/]", word) and any(map(str.isdigit, word))
    )
