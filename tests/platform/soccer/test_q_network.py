"""Q-learning in tasks: its equations, and whole trainings."""

import numpy as np
import pytest

import nashwire
from nashwire.loading import load_game, load_policy
from nashwire.runtime.local import Episode
from nashwire_games.soccer.network import FEATURE_COUNT, SKILL_COUNT, arrays_of
from nashwire_platform.learners.soccer.coach import Coach
from nashwire_platform.learners.soccer.q_network import GAMMA, LAMBDA
from nashwire_platform.learners.soccer.updates import lambda_returns
from nashwire_schemas.policies import PolicyFile
from support import nashwire_json


@pytest.mark.parametrize("terminal", [True, False])
def test_a_return_follows_the_same_player_or_else_a_team_mate(terminal):
    ticks, seats, values = np.array([0, 2, 2, 3]), np.array([1, 0, 1, 2]), np.array([9.0, 5.0, 6.0, 7.0])
    last = 4 + GAMMA * 5 if terminal else 7
    middle = 3 + GAMMA * ((1 - LAMBDA) * 7 + LAMBDA * last)
    first = 1 + GAMMA * 2 + GAMMA**2 * ((1 - LAMBDA) * 6 + LAMBDA * middle)
    found = lambda_returns(ticks, seats, values, np.arange(1.0, 6.0), GAMMA, LAMBDA, terminal=terminal)
    assert found == pytest.approx([first, middle, middle, last])


def test_q_is_refused_in_a_match_and_with_a_network_that_it_cannot_train():
    with pytest.raises(nashwire.InputError, match="not in a match"):
        Coach(load_game("soccer", {"learner.methods": "q"}), None)
    linear = arrays_of([(np.zeros((SKILL_COUNT, FEATURE_COUNT)), np.zeros(SKILL_COUNT))])
    with pytest.raises(nashwire.InputError, match="one hidden layer"):
        Coach(load_game("keepaway", {"learner.methods": "q"}), linear)


@pytest.mark.slow
def test_the_platform_learns_within_one_run_alike_in_every_mode():
    keys = {"learner.methods": "q", "learner.interval": 1.0, "faults": '[{kind="delay", delay=0.1}]'}
    run = "run", "keepaway", *(f"--set={key}={value}" for key, value in keys.items())
    local, networked = (nashwire_json(*run, "--mode", mode) for mode in ("local", "lockstep"))
    assert local["digest"] == networked["digest"]
    game = load_game("keepaway", {"learner.methods": "q", "learner.interval": 1.0})
    learner = Episode(game).coordinator.decisions.learner
    assert learner.policy()["left.network.1.weight"].any()
    restored = Coach(game, None)
    restored.load(learner.save())
    np.testing.assert_equal(restored.save(), learner.save())


@pytest.mark.slow
@pytest.mark.long
def test_training_keeps_the_ball_twice_as_long_as_random_choice(tmp_path):
    out, random, game = tmp_path / "keepers.json", tmp_path / "random.json", load_game("keepaway")
    layer = np.zeros((SKILL_COUNT, FEATURE_COUNT)), np.zeros(SKILL_COUNT)
    random.write_text(PolicyFile.of(game, arrays_of([layer], epsilon=1.0)).model_dump_json())
    assert nashwire.train("keepaway", out=out)["methods"] == ["q"]
    assert load_policy(out, game)["left.network.epsilon"] == 0
    found = nashwire.evaluate("keepaway", 300, policy=out, baseline=random)
    assert found["episode_seconds"] > 16
    assert found["differences"]["episode_seconds"]["mean"] > found["episode_seconds"] / 2


def test_in_a_drill_the_attack_tables_choose_and_learn_from_how_it_ends():
    keys = {"learner.methods": "attack_q", "learner.exploration": 0}
    policy = Coach(load_game("hfo", keys), None).policy()
    scored = Episode(load_game("hfo", keys), policy)
    assert (scored.result["outcome"], scored.policy["left.attack_q.goals"].sum()) == ("goal", 1)
    policy["left.attack_q.q"][..., 0] = 1.0  # hold
    assert Episode(load_game("hfo"), policy).result["outcome"] != "goal"
