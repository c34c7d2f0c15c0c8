"""What a match says of itself when it is stored."""

import json

import pytest

from nashwire_games.soccer.orders import THROUGH_PASS
from support.soccer import KIT, game_of


def test_each_number_of_a_state_has_its_own_name():
    game = game_of(players=3)
    world = game.world()
    world.record.ball.vy, world.record["score"][1] = 1.5, 4
    row = dict(zip(game.state_columns(), world.state.tolist(), strict=True))
    assert len(row) == len(world.state)
    assert [row[name] for name in ("left-1.x", "right-1.x", "right-2.body")] == [-50, 50, 180]
    assert [row[name] for name in ("ball.vy", "score.0", "score.1")] == [1.5, 0, 4]
    assert (row["left-3.present"], row["left-4.present"]) == (1, 0)
    assert len(game.action_columns()) == game.action_size


@pytest.mark.parametrize("formation", ["5-3-2", "4-3-3"])
def test_the_settings_hold_the_numbers_that_the_scenario_only_names(formation):
    game = game_of(left={"style": "wings", "formation": formation, "tuning": {"line": 3}}, player_types="default")
    settings = json.loads(json.dumps(game.resolved_settings()))
    assert [settings["left"]["tuning"][name] for name in ("line", "width", "goal")] == [3, 0.5, 340]
    assert settings["left"]["formation"]["lines"].count(1) == int(formation[0])
    assert [plan["name"] for plan in settings["plans"]] == game.pool.names
    assert [kind["decay"] for kind in settings["player_types"]] == [0.4] * 11


def test_the_labels_fit_a_policys_arrays():
    game = game_of(learner={"methods": "adaptive,attack_q,safe_pass"})
    labels, policy = game.policies.labels(), KIT.learner(game, None).first().policy
    assert {"tuning", "left.adaptive.tactics"} <= labels.keys() & policy.keys()
    for name, axes in ((name, labels[name]) for name in labels.keys() & policy.keys()):
        for axis, size in zip(axes, policy[name].shape, strict=True):
            assert axis is None or len(set(axis)) == len(axis) == size
    assert (labels["tuning"][1][0], labels["bias"][2][THROUGH_PASS]) == ("possession", "through_pass")
