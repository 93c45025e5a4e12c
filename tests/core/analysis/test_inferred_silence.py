from tests.support.events import exited, replied, requested, run_of, spawned, wants
from toolwatch.core.analysis.notes import Notes


def test_an_inferred_call_is_silent_only_while_it_has_a_subprocess():
    def notes(*events):
        run = run_of(requested("r"), replied("r", calls=[wants("c", "bash")]), *events)
        return Notes(run, 21.0).on(run.calls["r:1"])

    started = spawned("r:1", 12, "make test", at=1.0)
    assert notes(started) == ["silent 20 s, waiting for make (pid 12)", "inferred"]
    assert notes() == notes(started, exited("r:1", 12, at=2.0)) == ["inferred"]
