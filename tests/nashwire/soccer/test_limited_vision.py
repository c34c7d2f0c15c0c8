"""Whole matches with the real server's senses."""

import numpy as np
import pytest

import nashwire
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from support.soccer import KIT, game_of

BOTH = {"left.vision": "limited", "right.vision": "limited"}
WIFI = [{"kind": "delay", "delay": 0.1, "jitter": 0.2, "loss": 0.2}]


@pytest.mark.long
def test_the_shipped_policy_beats_the_sparring_partner_and_the_untrained_team_does_worse():
    senses = {"left.vision": "limited", "right.vision": "limited"}
    trained, untrained = (
        nashwire.evaluate("soccer-helios", 8, workers=1, set={"learner.start": start, **senses})
        for start in ("shipped", "untrained")
    )
    assert trained["goal_difference"] > max(1, untrained["goal_difference"] + 1)


@pytest.mark.parametrize("keys", [{}, {"players": 4}, {"faults": WIFI}])
def test_a_match_repeats_and_is_not_the_one_with_full_vision(keys):
    keys = keys | {"duration": 120}
    first, second = (Episode(load_game("soccer", keys | BOTH)).result for _ in range(2))
    assert first["digest"] == second["digest"]
    assert first["completed_passes"] > 5
    assert first["mean_ball_speed"] != Episode(load_game("soccer", keys)).result["mean_ball_speed"]


@pytest.mark.slow
@pytest.mark.parametrize("seat", [6, 17])
@pytest.mark.parametrize(("age", "every", "bound"), [(0, 1, 0.06), (3, 1, 0.06), (0, 3, 0.3)])
def test_a_player_knows_where_it_was_in_the_newest_frame_however_late_or_rare(seat, age, every, bound):
    game = game_of(left={"vision": "limited"}, right={"vision": "limited"})
    world, policy, views, places, errors = game.world(), KIT.learner(game, None).first().policy, [], [], []
    players = [KIT.player(game.briefing(each)) for each in range(22)]
    for each, player in enumerate(players):
        player.adopt(game.share(policy, each))
    for tick in range(150):
        views.append(world.view(tick, None))
        places.append((world.record.players[seat].x, world.record.players[seat].y))
        late = max(0, tick - age) // every * every
        frames = [late if each == seat else tick for each in range(22)]
        moves = [player.play(tick, views[frame], tick - frame) for player, frame in zip(players, frames, strict=True)]
        world.step(tick, np.array([move.action for move in moves]), np.ones(22), [])
        errors.append(np.hypot(*(players[seat]._memory.tracker.pose.means[:2] - places[late])))
    assert np.median(errors[20:]) < bound


def test_a_match_over_mqtt_under_faults_is_the_local_one_and_replays():
    keys = BOTH | {"players": 2, "duration": 6, "faults": WIFI}
    local, networked = (nashwire.run("soccer", mode=mode, set=keys) for mode in ("local", "lockstep"))
    assert local["digest"] == networked["digest"]
    assert nashwire.replay(networked["run_id"])["matches"]
