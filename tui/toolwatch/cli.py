"""The `toolwatch` command: arguments in, exit code out."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

from toolwatch.core.feed.styles import STYLES
from toolwatch.gate.settings import GivenPrice
from toolwatch.host.config.options import NO_UI, UIS, Options
from toolwatch.protocol.file_formats import FORMATS
from toolwatch.usage_error import USAGE_EXIT, UsageError

_INTERRUPTED_EXIT = 130
_TOO_LARGE = 1e12


class _CommandLineParser(argparse.ArgumentParser):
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
        arguments = sys.argv[1:] if argv is None else argv
        if not arguments and all(map(os.isatty, (0, 1, 2))) and os.environ.get("TERM") != "dumb":
            from toolwatch.host.commands import file_commands

            return file_commands.pick_and_view()
        return _dispatch(_parser().parse_args(arguments))
    except UsageError as error:
        from toolwatch.values.text import one_line

        print(f"toolwatch: {one_line(str(error))}", file=sys.stderr)
        return USAGE_EXIT
    except KeyboardInterrupt:
        return _INTERRUPTED_EXIT


def _dispatch(given: argparse.Namespace) -> int:
    """Each command imports only what it needs, so that `run` starts its program at once."""
    options = Options(**{name: getattr(given, name) for name in Options._fields if name in given})
    if given.command in ("run", "demo"):
        from toolwatch.host.commands import run_commands

        if given.command == "demo":
            return run_commands.demo(given.scenario, options)
        words = given.program[1:] if given.program[:1] == ["--"] else given.program
        if not words:
            raise UsageError("name a command, a script, or a module with -m (see toolwatch run --help)")
        return run_commands.run(words, given.module, options, given.fail_on_error)

    from toolwatch.host.commands import file_commands

    if given.command == "runs":
        return file_commands.runs(given.json)
    if given.command == "diff":
        return file_commands.diff(given.files, given.json, given.exit_code)
    if given.command == "summary":
        return file_commands.summary(given.file, given.format, given.json, given.html, given.fail_on_error)
    return file_commands.view(given.file, options, given.format, given.follow, given.speed)


def _parser() -> _CommandLineParser:
    parser = _CommandLineParser(prog="toolwatch", description="Watch what an LLM agent does, live, in the terminal.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    add = parser.add_subparsers(dest="command", required=True).add_parser

    about = "Run a command and watch its agents. Options go before the command."
    usage = "%(prog)s [OPTIONS] [--] COMMAND [ARGS]..."
    run = add("run", help="run a command and watch its agents", description=about, usage=usage)
    run.add_argument("program", nargs=argparse.REMAINDER, metavar="COMMAND [ARGS]...", help="or a Python script")
    run.add_argument("-m", dest="module", action="store_true", help="COMMAND is a Python module's name")
    _add_watching(run, (*UIS, NO_UI))
    _add_limits(run)
    _add_replay(run)
    about = "also hear model requests through base-URL variables; needs toolwatch[proxy]"
    run.add_argument_group("watch another language").add_argument("--proxy", action="store_true", help=about)
    _add_keeping(run, history=True, otlp=True)
    _add_judging(run)
    _add_feed(run)

    demo = add("demo", help="watch a built-in agent: no key, no network", usage="%(prog)s [OPTIONS] [SCENARIO]")
    about = "default, quick, swarm, stuck, loop or costly"
    demo.add_argument("scenario", nargs="?", default="default", metavar="SCENARIO", help=about)
    _add_watching(demo, UIS)
    _add_limits(demo)
    _add_keeping(demo, history=True, otlp=False)
    _add_feed(demo)

    usage = "%(prog)s [OPTIONS] [FILE]"
    view = add("view", help="open a recording, or a session of Claude Code or Codex", usage=usage)
    option = _add_reading(view)
    option("--follow", action="store_true", help="keep reading as the file grows")
    option("--speed", type=_positive, metavar="N", help="play it from the start, N times as fast")
    _add_watching(view, UIS)
    _add_keeping(view, history=False, otlp=True)
    _add_feed(view)

    summary = add("summary", help="print what happened in such a file", usage=usage)
    _add_reading(summary)
    option = summary.add_argument_group("share the run").add_mutually_exclusive_group().add_argument
    option("--json", action="store_true", help="print JSON, with every call's output")
    option("--html", metavar="PAGE", help="write one web page to the file PAGE, to read without toolwatch")
    _add_judging(summary)

    runs = add("runs", help="list recent runs; plain toolwatch lets you pick one to open")
    diff = add("diff", help="compare two runs", usage="%(prog)s [--json] [--exit-code] [A B]")
    diff.add_argument("--exit-code", action="store_true", help="exit with 1 if the runs differ")
    diff.add_argument("files", nargs="*", metavar="A B", help="default: this folder's last two runs")
    for listing in (runs, diff):
        listing.add_argument("--json", action="store_true", help="print JSON")
    return parser


def _add_reading(parser: argparse.ArgumentParser) -> Callable[..., object]:
    """Returns the function that adds a further option to this group."""
    parser.add_argument("file", nargs="?", metavar="FILE", help="default: this folder's latest run; - is stdin")
    option = parser.add_argument_group("read the file").add_argument
    option("--format", choices=FORMATS, help="default: from the content")
    return option


def _add_watching(parser: argparse.ArgumentParser, views: Sequence[str]) -> None:
    option = parser.add_argument_group("watch").add_argument
    option("--ui", choices=views, help="default: full on a terminal, else plain")
    option("--exit-when-done", action="store_true", help="do not wait for q")


def _add_limits(parser: argparse.ArgumentParser) -> None:
    about = "Past a limit no request is sent: a view with keys asks, and any other stops the run with exit code 3."
    option = parser.add_argument_group("set a limit", about).add_argument
    option("--max-cost", type=_positive, metavar="USD", help="dollars that the run may spend")
    option("--max-tokens", type=_count, metavar="N", help="input and output tokens that it may use")
    option("--max-requests", type=_count, metavar="N", help="model requests that it may send")
    option("--max-repeats", type=_count, metavar="N", help="calls in a row that repeat a tool, arguments and result")
    option("--paused", action="store_true", help="start paused: p goes on, and . lets one request through")
    about = "dollars a million tokens; may be repeated"
    option("--price", type=_price, action="append", default=[], metavar="MODEL=IN,OUT[,CACHED]", help=about)


def _add_replay(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument_group("replay a run").add_argument
    about = (
        "answer model requests from this recording, or from this folder's `last` run."
        " Tools run for real, with their side effects, and so does all other traffic"
    )
    option("--replay", metavar="RUN", help=about)
    about = "for a request that the recording lacks (default: ask in a view with keys, else stop)"
    option("--on-miss", choices=("ask", "stop", "live", "reuse"), help=about)
    about = "send the recording's request N, and those after it, to the provider"
    option("--live-from", type=_count, metavar="N", help=about)


def _add_keeping(parser: argparse.ArgumentParser, *, history: bool, otlp: bool) -> None:
    option = parser.add_argument_group("keep or export the run").add_argument
    option("--record", metavar="FILE", help="write every event to FILE")
    option("--force", action="store_true", help="let --record overwrite a file")
    if history:
        is_on = os.environ.get("TOOLWATCH_HISTORY", "").lower() not in ("0", "false", "no", "off")
        option("--no-history", dest="history", action="store_false", default=is_on, help="keep it out of the history")
    if otlp:
        option("--otlp", metavar="URL", help="send calls and requests to this OTLP/HTTP traces address")


def _add_judging(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument_group("fail a CI job").add_argument
    option("--fail-on-error", action="store_true", help="exit with 1 if a call, a test or the run failed")


def _add_feed(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument_group("shape the feed, or send it to Telegram").add_argument
    option("--progress-style", choices=STYLES, help="one status line, or the feed (default)")
    option("--max-lines", type=_limit, metavar="N", help="lines in the feed (8; 0 is no limit)")
    option("--max-line-chars", type=_limit, metavar="N", help="characters in a feed line (120; 0 is no limit)")
    option("--config", metavar="FILE", help="take these settings, and a Telegram chat, from a PraisonAI bot file")
    option("--channel", metavar="NAME", help="which channel of that file")


def _price(text: str) -> tuple[str, GivenPrice]:
    model, _, listed = text.rpartition("=")
    with suppress(ValueError):
        rates = [float(rate) for rate in listed.split(",")]
        if model.strip() and len(rates) in (2, 3) and all(0 <= rate < _TOO_LARGE for rate in rates):
            return model.strip(), GivenPrice(*[*rates, rates[0]][:3])
    raise argparse.ArgumentTypeError(f"{text!r} is not MODEL=IN,OUT or MODEL=IN,OUT,CACHED, such as my-model=1.25,10")


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < float(text) < _TOO_LARGE:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _limit(text: str) -> int:
    if not text.isdecimal() or len(text) > 9:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 up")
    return int(text)


def _positive(text: str) -> float:
    try:
        if 0 < float(text) < _TOO_LARGE:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
