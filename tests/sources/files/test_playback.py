from tests.support.events import began, done, ended, progress, run_of, said, start
from tests.support.files import Clock, replay_of, settled

EVENTS = [began(at=100.0), start("a", at=101.0), progress("a", "half", at=105.0), done("a", at=110.0), ended(at=111.0)]


def test_a_file_opens_at_its_end_in_the_live_runs_state(file):
    replay = replay_of(file, EVENTS)
    assert settled(replay) == run_of(*EVENTS)
    assert replay.finished


def test_a_secret_split_between_deltas_is_masked_also_after_winding_back(file, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "c0ffee4b1d9e7a52")
    replay = replay_of(file, [began(), said("Use c0f"), said("fee4b1d"), said("9e7a52 or c0"), ended()])
    assert settled(replay).answer == "Use *** or c0"
    replay.step(-3)
    assert settled(replay).answer == "Use"
    replay.step(9)
    assert settled(replay).answer == "Use *** or c0"


def test_it_plays_at_its_speed_and_stands_still_while_paused(file):
    clock = Clock()
    replay = replay_of(file, EVENTS, speed=2, clock=clock)
    settled(replay)
    clock.time = 3
    assert (settled(replay), replay.now()) == (run_of(*EVENTS[:3]), 106.0)
    replay.toggle()
    clock.time = 50
    assert (settled(replay), replay.now()) == (run_of(*EVENTS[:3]), 106.0)
    replay.toggle()
    clock.time = 53
    assert (settled(replay), replay.playing) == (run_of(*EVENTS), False)


def test_it_steps_and_seeks_both_ways(file):
    replay = replay_of(file, EVENTS)
    settled(replay)
    for move, by, folded in [(replay.step, -1, 4), (replay.seek, -6, 2), (replay.step, 1, 3), (replay.seek, -99, 1)]:
        move(by)
        assert settled(replay) == run_of(*EVENTS[:folded])
    replay.seek(99)
    assert settled(replay) == run_of(*EVENTS)


def test_a_long_file_shows_its_loading_and_winds_back_exactly(file):
    events = [began(), start("a"), *(progress("a", str(n), at=float(n)) for n in range(1, 80_000)), ended(at=80_000.0)]
    replay = replay_of(file, events)
    replay.advance()
    assert 0 < replay.loading < 0.1
    settled(replay)
    assert replay.loading is None
    replay.seek(-30_000)
    assert settled(replay) == run_of(*events[:50_002])


def test_a_file_without_times_plays_but_shows_none(file):
    clock = Clock()
    replay = replay_of(file, [start("a", at=None), done("a", at=None)], speed=1, clock=clock)
    assert (settled(replay).counts["running"], replay.now()) == (1, None)
    clock.time = 5
    assert (settled(replay).calls["a"].duration, replay.now(), replay.finished) == (None, None, True)
