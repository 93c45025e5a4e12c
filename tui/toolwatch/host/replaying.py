"""Opening the recording that `--replay` names."""

import os
from contextlib import suppress

from toolwatch.host.config.options import Options
from toolwatch.sources.command.env_files import variables_in_env_files
from toolwatch.sources.replay.provider_keys import KEY_VARIABLES, STAND_IN
from toolwatch.sources.replay.recorded import NotReplayable, provider_answered, read_recording
from toolwatch.sources.replay.replay import Replay
from toolwatch.store import history
from toolwatch.usage_error import UsageError


def open_replay(options: Options) -> Replay:
    """Raises `UsageError`."""
    path = _last_run() if options.replay == "last" else str(options.replay)
    options.refuse_to_record_over(path)
    try:
        with open(path, "rb") as file:
            recording = read_recording(file)
    except OSError as error:
        raise UsageError(f"cannot replay {path}: {(error.strerror or str(error)).lower()}") from None
    except NotReplayable as error:
        raise UsageError(f"cannot replay {path}: it {error}") from None
    if recording.used_proxy and not options.proxy:
        raise UsageError(f"cannot replay {path} without --proxy: its requests would go straight to the provider")
    if options.live_from and options.live_from > len(recording.requests) + 1:
        raise UsageError(f"--live-from {options.live_from}: the recording ends at request {len(recording.requests)}")
    dotenv = variables_in_env_files()
    unset = [name for name in recording.key_variables if not os.environ.get(name) and name not in dotenv]
    return Replay(recording, options.live_from, {name: STAND_IN for name in unset if name in KEY_VARIABLES})


def _last_run() -> str:
    for path in history.latest(os.getcwd(), history.MAX_RUNS):
        with suppress(OSError), open(path, "rb") as file:
            if not history.is_being_written(path) and provider_answered(file):
                return path
    raise UsageError("cannot replay last: the history has no run of this folder that a provider answered")
