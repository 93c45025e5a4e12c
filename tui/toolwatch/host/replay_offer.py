"""The command that replays a run which went wrong, to print under its summary."""

import os
import shlex
from collections.abc import Iterator, Sequence
from itertools import takewhile

from toolwatch.core.feed.details import DONE, ERROR
from toolwatch.core.model.run import Run
from toolwatch.gate.settings import LIMITS
from toolwatch.host.config.options import Options
from toolwatch.masking.masker import Masker
from toolwatch.views.wording import gate_words


def replay_offer(run: Run, options: Options, command: Sequence[str], quoted_path: str) -> list[str]:
    """One line, or none if a replay would not help."""
    if not (command and run.went_wrong):
        return []
    words = list(_options_to_repeat(options))
    if (failed := _first_of_final_failures(run)) is not None:
        if failed == 1:
            return []
        # The recorded error would be replayed too, and end the run in the same way.
        offer = f"Replay it, with its tools run for real, and send the failed request #{failed} again"
        words += "--live-from", str(failed)
    elif _provider_answered(run):
        offer = "Replay it, with its tools run for real"
    else:
        return []
    words += Masker(os.environ).mask_command(command)
    return [f"{offer}: toolwatch run --replay {quoted_path} {shlex.join(words)}"]


def _options_to_repeat(options: Options) -> Iterator[str]:
    """A replay that goes live is to be heard, limited and priced as this run was."""
    if options.proxy:
        yield "--proxy"
    for name in LIMITS:
        if (limit := getattr(options, name)) is not None:
            yield from (gate_words.option(name), f"{limit:.15g}")
    for model, price in options.price:
        rates = price[:2] if price.cached == price.input else price
        yield from ("--price", f"{model}={','.join(f'{rate:.15g}' for rate in rates)}")


def _first_of_final_failures(run: Run) -> int | None:
    """If the run's last requests failed at the provider, the number of the first of them."""
    since_last_reply = takewhile(lambda call: not (call.request and call.state == DONE), reversed(run.calls.values()))
    failed = (call.request for call in since_last_reply if call.request and call.state == ERROR)
    return min((request.number for request in failed if not request.refused), default=None)


def _provider_answered(run: Run) -> bool:
    requests = (call.request for call in run.calls.values() if call.request)
    return any(request.status and not (request.replayed or request.refused) for request in requests)
