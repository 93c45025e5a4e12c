"""The `toolwatch` command: arguments in, exit code out."""

import argparse
import math
import sys
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, NoReturn

from toolwatch.core.config import STYLES
from toolwatch.core.errors import UsageError
from toolwatch.core.formats import FORMATS
from toolwatch.core.text import one_line
from toolwatch.host import commands
from toolwatch.host.options import UIS, Options
from toolwatch.sources.script import INTERRUPTED_EXIT, Script

_USAGE_EXIT = 2


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)  # An abbreviation that works today would be a promise.

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        print(f"toolwatch {version('toolwatch')}")
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _dispatch(_parser().parse_args(argv))
    except UsageError as error:
        print(f"toolwatch: {one_line(str(error))}", file=sys.stderr)
        return _USAGE_EXIT
    except KeyboardInterrupt:
        return INTERRUPTED_EXIT


def _dispatch(given: argparse.Namespace) -> int:
    if given.command == "summary":
        return commands.summary(given.file, given.format, given.json)
    options = Options(**{field.name: getattr(given, field.name) for field in fields(Options)})
    if given.command == "demo":
        return commands.demo(given.scenario, options)
    if given.command == "view":
        return commands.view(given.file, options, given.format, given.follow, given.speed)
    program = given.program[1:] if given.program[:1] == ["--"] else given.program
    if not program:
        raise UsageError("name a script, or a module with -m (see toolwatch run --help)")
    return commands.run(Script(program[0], program[1:], given.module), options, given.isolate)


def _parser() -> _Parser:
    parser = _Parser(prog="toolwatch", description="Watch the tool calls of LLM agents, live, in the terminal.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    add = parser.add_subparsers(dest="command", required=True).add_parser

    demo = add("demo", help="watch a built-in agent: no key, no network")
    demo.add_argument("scenario", nargs="?", default="default", help="default, quick, swarm or stuck")

    run = add("run", help="run a Python program and watch its agents", usage="%(prog)s [OPTIONS] [-m] SCRIPT [ARGS]...")
    run.add_argument("program", nargs=argparse.REMAINDER, metavar="SCRIPT [ARGS]...", help="as you would give python")
    run.add_argument("-m", dest="module", action="store_true", help="SCRIPT is a module's name")
    run.add_argument("--isolate", action="store_true", help="run it in a child process's main thread")

    view = add("view", help="open a recording, or the JSON Lines of Claude Code or Codex")
    summary = add("summary", help="print what happened in such a file")
    for reading in (view, summary):
        reading.add_argument("file", metavar="FILE", help="- is standard input")
        reading.add_argument("--format", choices=FORMATS, help="default: from the content")
    view.add_argument("--follow", action="store_true", help="keep reading as the file grows")
    view.add_argument("--speed", type=_speed, metavar="N", help="play it from the start, N times as fast")
    summary.add_argument("--json", action="store_true", help="print JSON, with every call's output")

    for watching in (demo, run, view):
        option = watching.add_argument
        option("--ui", choices=UIS, help="default: full on a terminal, else plain")
        option("--record", metavar="FILE", help="write every event to FILE")
        option("--force", action="store_true", help="let --record overwrite a file")
        option("--exit-when-done", action="store_true", help="do not wait for q")
        option("--progress-style", choices=STYLES, help="one status line, or the feed (default)")
        option("--max-lines", type=_limit, metavar="N", help="lines in the feed (8; 0 is no limit)")
        option("--max-line-chars", type=_limit, metavar="N", help="characters in a feed line (120; 0 is no limit)")
        option("--config", metavar="FILE", help="take these settings from a PraisonAI bot file")
        option("--channel", metavar="NAME", help="which channel of that file")
    return parser


def _limit(text: str) -> int:
    if not text.isdecimal() or len(text) > 9:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _speed(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
