"""The built-in runs. Only the model is scripted, and what it reports comes from the tools' real results."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from demo_tools import compress_file, download_file, process_records, run_build, run_tests, samples
from demo_tools.workspace import paced, temporary_workspace, workspace
from toolwatch import Agent, ScriptedModel

_TOOLS = (compress_file, download_file, process_records, run_build, run_tests)
LOCK_WAIT_S = 22
LOOP_TURNS = 24
_PRICE = 3.0, 15.0
_STAMPED_FROM = 8
_WORD_S = 0.03
_FIRST_TOKEN_S = 0.8
_INSTRUCTIONS = "You look after a small web shop. Use the tools, and report what they found."
_BUILD = "run_build", {"manifest": "shop-2.4.txt"}
_PACK_LOG = "compress_file", {"path": "access.log"}


def default() -> str:
    """A release: downloads, a build that fails and is retried, tests and a sub-agent."""
    months = {"orders-oct.csv": samples.orders(8400), "orders-nov.csv": samples.orders(12600)}
    files = samples.project() | months | {"access.log": samples.log()}
    served = {"search.idx": bytes(24_000_000), "geoip.db": bytes(9_500_000), "rates.json": samples.RATES}
    seconds = {"search.idx": 5.5, "geoip.db": 3.6, "access.log": 4.6, "shop-2.4.txt": 3.5, "rates.json": 0.6}
    seconds |= {"tests/": 7.0, "orders-oct.csv": 3.0, "orders-nov.csv": 4.5}

    def audit(topic: str) -> str:
        """Have the auditor check the data."""
        checks = ["Checking both months.", *map(_check, months)]
        return _ask("auditor", topic, [checks, lambda results: f"October {results[0]}; November {results[1]}"])

    def answer(results: list[str]) -> str:
        *_, build, tests, orders = results
        findings = _list(Build=build, Tests=tests, Orders=orders, Log=results[2])
        verdict = "is not ready" if any(result.startswith("Error") for result in (build, tests)) else "is ready"
        return f"Release 2.4 {verdict}. The first build lacked rates.json, so I fetched it.\n{findings}"

    with _stage(files, served, seconds):
        replies = [
            ["Preparing release 2.4.", _fetch("search.idx"), _fetch("geoip.db"), _PACK_LOG, _BUILD],
            ["The build stopped because rates.json is missing. I will fetch it and try again.", _fetch("rates.json")],
            [
                "Rebuilding. Meanwhile the tests can run, and the auditor can check the orders.",
                _BUILD,
                ("run_tests", {"path": "tests/"}),
                ("audit", {"topic": "autumn orders"}),
            ],
            answer,
        ]
        return _ask("release", "Prepare release 2.4 of the shop.", replies, audit)


def quick() -> str:
    """Three calls in about three seconds, of which one fails."""
    files = samples.project() | {"orders.csv": samples.orders(5000), "access.log": samples.log()}
    with _stage(files, {}, {"orders.csv": 0.7, "access.log": 0.9, "shop-2.4.txt": 0.6}):
        replies = [
            [_PACK_LOG, _check("orders.csv"), _BUILD],
            lambda results: _list(Log=results[0], Orders=results[1], Build=results[2]),
        ]
        return _ask("nightly", "Run the nightly jobs.", replies, latency=0.25)


def swarm() -> str:
    """Hundreds of calls from eight sub-agents, eighty at a time."""
    regions = ("berlin", "cairo", "delhi", "lagos", "lima", "osaka", "oslo", "perth")
    days = {region: [f"{region}-{day:02}.csv" for day in range(1, 41)] for region in regions}
    names = [name for region in regions for name in days[region]]
    files = dict.fromkeys(names, samples.orders(24)) | {"lima-07.csv": "", "oslo-23.csv": ""}

    def audit(region: str) -> str:
        """Have the region's auditor check its orders."""
        batches = [list(map(_check, days[region][first : first + 10])) for first in range(0, 40, 10)]
        return _ask(region, "Check each day's orders.", [*batches, _tally], latency=0.3)

    with _stage(files, {}, {name: 0.6 + place * 7 % 23 / 10 for place, name in enumerate(names)}):
        replies = [
            [("audit", {"region": region}) for region in regions],
            lambda results: _list(**dict(zip(map(str.title, regions), results, strict=True))),
        ]
        return _ask("head office", "Audit every region.", replies, audit)


def stuck() -> str:
    """One call goes silent and another is repeated in vain, for 22 seconds."""

    deploy_lock = threading.Lock()
    deploy_lock.acquire()  # As if by an earlier deploy, which never let go.

    def wait_for_lock(path: str) -> str:
        """Wait until no other deploy holds the lock."""
        patience = workspace().seconds.get(path, 0)
        if not deploy_lock.acquire(timeout=patience):
            raise TimeoutError(f"{path} is still held")
        return "free"

    def gather(what: str) -> str:
        """Have the fetcher get an input."""
        again = ["The mirror does not have it yet. It may only be slow to catch up, so I will ask for it once more."]
        tries = [_fetch("rates.json"), *[[*again, _fetch("rates.json")]] * 4]
        return _ask("fetcher", what, [*tries, lambda results: f"gave up after {len(results)} tries"])

    with _stage({}, {}, {"deploy.lock": LOCK_WAIT_S}):
        replies = [
            [("wait_for_lock", {"path": "deploy.lock"}), ("gather", {"what": "exchange rates"})],
            lambda results: f"Nothing was deployed.\n{_list(Lock=results[0], Rates=results[1])}",
        ]
        return _ask("deploy", "Deploy release 2.4.", replies, wait_for_lock, gather)


def loop() -> str:
    """An agent asks for a missing file again and again: something to pause, or to stop with a limit."""
    again = ["It is not there yet. I will try again.", _fetch("rates.json")]
    with _stage({}, {}, {}):
        replies = [_fetch("rates.json"), *[again] * (LOOP_TURNS - 1), lambda results: f"{len(results)} tries failed."]
        return _ask("fetcher", "Get today's exchange rates.", replies, latency=0.6)


def costly() -> str:
    """A run that wastes money in each of the ways that the findings name."""
    days = [f"orders-{day}.csv" for day in ("mon", "tue", "wed")]

    def read_log(path: str) -> str:
        """Return the whole of a log."""
        return workspace().existing(path).read_text(encoding="utf-8")

    files = dict.fromkeys(days, samples.orders(900)) | {"access.log": samples.log()[:80_000]}
    with _stage(files, {}, dict.fromkeys(days, 0.7)):
        replies = [
            ["I will start with the log.", ("read_log", {"path": "access.log"})],
            *map(_check, days),
            *[["The rates may explain it.", _fetch("rates.json")]] * 5,
            lambda results: f"The orders look sound ({results[1]}). The log shows that what is slow is the item page.",
        ]
        model = partial(_StampingModel, max_tokens=18)
        return _ask("analyst", "Why is the shop slow?", replies, read_log, latency=0.5, make_model=model)


SCENARIOS: dict[str, Callable[[], str]] = {
    scenario.__name__: scenario for scenario in (default, quick, swarm, stuck, loop, costly)
}


@contextmanager
def _stage(files: Mapping[str, str], served: Mapping[str, bytes], seconds: Mapping[str, float]) -> Iterator[None]:
    from demo_tools.mirror import serving  # Slow to import, and listing the scenarios does not need it.

    with serving(served) as mirror, temporary_workspace(seconds) as space:
        space.mirror = mirror
        samples.write(space.root, files)
        yield


def _ask(
    name: str,
    prompt: str,
    replies: list[Any],
    *more_tools: Callable[..., str],
    latency: float = _FIRST_TOKEN_S,
    make_model: Callable[..., ScriptedModel] = ScriptedModel,
) -> str:
    model = make_model(replies, delay=_WORD_S * paced(), latency=latency * paced(), price=_PRICE)
    try:
        return Agent(name=name, instructions=_INSTRUCTIONS, tools=[*_TOOLS, *more_tools], model=model).start(prompt)
    except ConnectionRefusedError:  # A limit has stopped the run, and the summary says so.
        return ""


class _StampingModel(ScriptedModel):
    """Late in the run it names the step in the system prompt, as some frameworks do. That breaks the cache."""

    def reply(self, messages: list[dict[str, Any]], stream: bool) -> Iterator[Any]:
        step = 1 + sum(message["role"] == "assistant" for message in messages)
        if step >= _STAMPED_FROM:
            messages[0] = {"role": "system", "content": f"This is step {step}. {_INSTRUCTIONS}"}
        return super().reply(messages, stream)


def _fetch(url: str) -> tuple[str, dict[str, str]]:
    return "download_file", {"url": url}


def _check(path: str) -> tuple[str, dict[str, str]]:
    return "process_records", {"path": path}


def _tally(results: list[str]) -> str:
    return f"{sum(not result.startswith('Error') for result in results)} of {len(results)} days are readable"


def _list(**findings: str) -> str:
    return "\n".join(f"- {topic}: {finding.removeprefix('Error: ')}" for topic, finding in findings.items())
