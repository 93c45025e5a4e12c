from tests.support.events import began, done, ended, progress, run_of, said, start
from tests.support.files import Clock, playback_of, settled

EVENTS = [began(at=100.0), start("a", at=101.0), progress("a", "half", at=105.0), done("a", at=110.0), ended(at=111.0)]


def test_a_file_opens_at_its_end_in_the_live_runs_state(file):
    player = playback_of(file, EVENTS)
    assert settled(player) == run_of(*EVENTS)
    assert player.finished


def test_a_secret_split_between_deltas_is_masked_also_after_winding_back(file, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "c0ffee4b1d9e7a52")
    player = playback_of(file, [began(), said("Use c0f"), said("fee4b1d"), said("9e7a52 or c0"), ended()])
    assert settled(player).answer == "Use *** or c0"
    player.step(-3)
    assert settled(player).answer == "Use"
    player.step(9)
    assert settled(player).answer == "Use *** or c0"


def test_it_plays_at_its_speed_and_stands_still_while_paused(file):
    clock = Clock()
    player = playback_of(file, EVENTS, speed=2, clock=clock)
    settled(player)
    clock.time = 3
    assert (settled(player), player.now()) == (run_of(*EVENTS[:3]), 106.0)
    player.toggle()
    clock.time = 50
    assert (settled(player), player.now()) == (run_of(*EVENTS[:3]), 106.0)
    player.toggle()
    clock.time = 53
    assert (settled(player), player.playing) == (run_of(*EVENTS), False)


def test_it_steps_and_seeks_both_ways(file):
    player = playback_of(file, EVENTS)
    settled(player)
    for move, by, folded in [
        (player.step, -1, 4),
        (player.seek, -6, 2),
        (player.step, 1, 3),
        (player.seek, -99, 1),
    ]:
        move(by)
        assert settled(player) == run_of(*EVENTS[:folded])
    player.seek(99)
    assert settled(player) == run_of(*EVENTS)


def test_a_long_file_shows_its_loading_and_winds_back_exactly(file):
    events = [began(), start("a"), *(progress("a", str(n), at=float(n)) for n in range(1, 80_000)), ended(at=80_000.0)]
    player = playback_of(file, events)
    player.advance()
    assert 0 < player.loading < 0.1
    settled(player)
    assert player.loading is None
    player.seek(-30_000)
    assert settled(player) == run_of(*events[:50_002])


def test_a_file_without_times_plays_but_shows_none(file):
    clock = Clock()
    player = playback_of(file, [start("a", at=None), done("a", at=None)], speed=1, clock=clock)
    assert (settled(player).counts["running"], player.now()) == (1, None)
    clock.time = 5
    assert (settled(player).calls["a"].duration, player.now(), player.finished) == (None, None, True)
