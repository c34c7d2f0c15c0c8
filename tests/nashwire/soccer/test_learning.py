"""Whole matches in which the left team learns."""

import runpy

import numpy as np
import pytest

from nashwire.games.soccer.design import SoccerDesign
from nashwire.games.soccer.kit import starting_policy
from nashwire.games.soccer.rcss.logs import read_log
from nashwire.loading import load_game
from nashwire.runtime.local import Episode, local_runner
from nashwire_games.soccer.orders import TEAM_POLICY
from nashwire_games.soccer.styles import STYLES
from nashwire_platform.learners.soccer.coach import METHODS, Coach
from nashwire_platform.runtime.coordinator import Coordinator
from nashwire_platform.store.arrays import pack, unpack
from nashwire_schemas.policies import PolicyFile
from support import ROOT, nashwire_json
from support.soccer import KIT, SHARED, game_of, needs_shared

MATCH_METHODS = [name for name in METHODS if name != "q"]
EVERYTHING = {"methods": MATCH_METHODS, "interval": 5.0}


def shipped():
    return starting_policy(game_of(learner={"start": "shipped"}), None)


@pytest.mark.slow
def test_a_learning_match_has_one_digest_locally_and_over_mqtt(tmp_path):
    scenario = tmp_path / "match.toml"
    scenario.write_text(
        f'game = "soccer"\nduration = 70\nleft.vision = "limited"\nlearner.methods = {MATCH_METHODS}\n'
        'learner.interval = 5\nfaults = [{agent = "left-10", kind = "crash", at = 8, until = 21}]'
    )
    local, networked = (nashwire_json("run", scenario, "--mode", mode) for mode in ("local", "lockstep"))
    assert local["digest"] == networked["digest"]
    assert local["digest"] != Episode(load_game(scenario, {"learner.methods": []})).result["digest"]


def test_a_returning_player_gets_the_current_policy():
    crash = {"agent": "left-1", "kind": "crash", "at": 2.0, "until": 13.0}
    game = game_of(duration=20.0, learner=EVERYTHING, faults=[crash])
    coordinator = Coordinator(game, KIT.learner(game, None))
    runner = local_runner(coordinator, compiled=False)
    first = coordinator.decisions.policy
    while coordinator.tick < 131:
        runner.step()
    held, policy = runner._agents[0]._player._tactics["policy"], coordinator.decisions.policy
    assert coordinator.members.agents[0].policy == coordinator.decisions.version >= 3
    assert all(np.array_equal(held[name], policy[name][0]) for name in TEAM_POLICY.names if name != "model")
    assert not np.array_equal(held["picks"], first["picks"][0])
    assert coordinator.welcome(0, "another").policy.share["picks"] == policy["picks"][0].tolist()
    while coordinator.outcome is None:
        runner.step()
    assert coordinator.record.drain().digest == Episode(game).result["digest"]


@pytest.mark.parametrize("model", ["trail", "network", "sbsp"])
def test_a_coach_that_is_saved_and_loaded_gives_the_same_orders(model):
    game = game_of(duration=140.0, learner=EVERYTHING | {"model": model, "interval": 20.0})

    class Forgetful(Coach):
        def update(self, lesson):
            fresh = Coach(game, None)
            fresh.load(unpack(pack({"learner": self.save()}))["learner"])
            vars(self).update(vars(fresh))
            return super().update(lesson)

    kept, restored = (Episode(game, learner=kind(game, None)) for kind in (Coach, Forgetful))
    assert kept.result["digest"] == restored.result["digest"]
    ends = [episode.coordinator.decisions for episode in (kept, restored)]
    assert PolicyFile.of(game, ends[0].policy) == PolicyFile.of(game, ends[1].policy)
    np.testing.assert_equal(ends[0].metrics, ends[1].metrics)
    assert {"q_matrices", "plan_probabilities", "plan", "opponents"} <= ends[0].metrics.keys()


def test_a_restarted_platform_keeps_the_methods_of_the_policy_that_the_run_began_with():
    game = game_of(duration=60.0)
    coordinator = Coordinator(game, Coach(game, shipped()))
    restarted = Coordinator(game, Coach(game, None))
    restarted.restore(coordinator.checkpoint(), [coordinator.record.drain()])
    assert restarted.decisions.learner.policy()["left.adaptive.tactics"].any()


@pytest.mark.slow
def test_a_policy_fetched_from_the_api_starts_another_run(serve):
    api, keys = serve("platform"), {"duration": 20}
    first = api.start(scenario="soccer-learning", mode="local", set=keys)
    api.await_status(first, "finished")
    policy = api.json(f"/api/runs/{first}/policies/latest")
    second = api.await_status(api.start(scenario="soccer", mode="local", set=keys, policy=policy), "finished")
    game, arrays = load_game("soccer", keys), PolicyFile(**policy).arrays_for(game_of())
    assert Episode(game, arrays).result["digest"] == second["digest"] != Episode(game).result["digest"]


def test_the_next_episode_goes_on_from_the_last():
    game, spells, policy = load_game("soccer-learning", {"duration": 130}), [], None
    for _ in range(2):
        policy = KIT.carried_over(Episode(game, policy).coordinator.decisions.policy)
        spells.append(policy["left.adaptive.spells"].sum() - shipped()["left.adaptive.spells"].sum())
    assert spells == [2, 4]


def test_with_full_vision_the_opponent_model_changes_nothing():
    plain, modelled = (Episode(game_of(duration=90.0, learner={"methods": m})) for m in ([], ["opponent_model"]))
    assert plain.trajectory.actions.tobytes() == modelled.trajectory.actions.tobytes()
    assert modelled.coordinator.decisions.metrics["opponents"]["error"] < 10


@pytest.mark.slow
@pytest.mark.parametrize("style", ["balanced", "block", "press"])
def test_the_shipped_policy_recognises_a_style_and_beats_it(style):
    """It can take `press` for `direct`, which has the same formation."""
    games = [game_of(seed=seed, right={"style": style}) for seed in range(8)]
    coaches = [Coach(game, shipped()) for game in games]
    assert (
        np.mean([SoccerDesign.score(Episode(game, learner=coach)) for game, coach in zip(games, coaches, strict=True)])
        > 2
    )
    named = [coach.first().metrics["recognised"] for coach in coaches]
    assert {STYLES[name].formation for name in named} == {STYLES[style].formation}
    assert named.count(style) > 4


@needs_shared
def test_the_best_model_foretells_helios_within_five_metres():
    errors = runpy.run_path(str(ROOT / "benchmarks/opponent_models.py"))["held_out_errors"](
        read_log(SHARED / "helios_match.rcg.gz").states
    )
    assert errors["trail"] < 5 < errors["network"] < 8
