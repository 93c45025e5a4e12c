"""The `toolwatch` command, and afterwards a look at the run that it drew."""

import resource
import sys

from benchmarks.programs import leave
from toolwatch.cli import main
from toolwatch.host.live import Live
from toolwatch.host.viewer import Viewer

show = Viewer.show


def show_and_look(viewer: Viewer, source: Live) -> None:
    show(viewer, source)
    run, peak = source.run, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    leave(
        "viewer",
        done=run.done,
        progress=run.events - 2 * run.total - 2,  # Each call, and the run, has a start and an end.
        fractions=list({call.fraction for call in run.calls.values()}),
        shed=run.shed,
        peak_mb=peak / (2**20 if sys.platform == "darwin" else 2**10),
    )


Viewer.show = show_and_look
sys.exit(main())
