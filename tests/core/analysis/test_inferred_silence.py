import pytest

from tests.support.events import exited, replied, requested, run_of, spawned, wants
from toolwatch.core.analysis.notes import Notes, subprocess_label
from toolwatch.core.model.call import Subprocess


def test_an_inferred_call_is_silent_only_while_it_has_a_subprocess():
    def notes(*events):
        run = run_of(requested("r"), replied("r", calls=[wants("c", "bash")]), *events)
        return Notes(run, 21.0).on(run.calls["r:1"])

    started = spawned("r:1", 12, "make test", at=1.0)
    assert notes(started) == ["silent 20 s, waiting for make (pid 12)", "inferred"]
    assert notes() == notes(started, exited("r:1", 12, at=2.0)) == ["inferred"]


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("/usr/bin/make test | tail", "make"),
        ("cd /repo && CI=1 pytest -q", "pytest"),
        ("/bin/bash -lc 'cd src && make'", "make"),
        ("python -c 'import time; time.sleep(99)'", "python"),
        ("echo waiting && sleep 600", "a shell script"),
        ("sh -c 'for n in 1 2; do sleep 60; done'", "a shell script"),
        ("", "a subprocess"),
    ],
)
def test_a_subprocess_is_named_by_the_program_that_it_waits_for(command, program):
    assert subprocess_label(Subprocess(12, command)) == f"{program} (pid 12)"
