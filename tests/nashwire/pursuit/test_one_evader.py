"""One of `[[evaders]]` is the game of `[evader]` under another name."""

import gzip
import random

import pytest

from nashwire.loading import load_game, load_policy
from nashwire.registry import build_learner
from nashwire.runtime.local import Episode
from support import ROOT
from support.chases import CHASES
from support.mixes import chase, linear_game

LIAR = {"agent": "pursuer-1", "kind": "false_data", "bias": [5, 0, 0, 0], "at": 0.5}


def both_forms(scenario):
    scenario = {"game": "pursuit", "dt": 0.02, "duration": 2, "noise": {"sensor": 0.001}} | scenario
    evader = scenario.pop("evader", None) or scenario.pop("evaders")[0]
    return [Episode(load_game(scenario | form), compiled=False) for form in ({"evader": evader}, {"evaders": [evader]})]


@pytest.mark.parametrize("seed", range(8))
def test_every_figure_is_the_same(seed):
    rng = random.Random(seed)
    alone, listed = both_forms((chase if seed % 2 else linear_game)(rng))
    renamed = str({name: listed.result[name] for name in alone.result}).replace("evader-1", "evader")
    assert renamed == str(alone.result)


def test_the_detector_and_exploitability_serve_both():
    rng = random.Random(1)
    scenario = linear_game(rng) | {"capture_radius": 0, "learner": {"method": "exact"}, "faults": [LIAR]}
    for episode in both_forms(scenario | {"pursuers": [{"count": 4, "R": 0.3}], "evader": {"R": 2}}):
        assert [event.agent for event in episode.coordinator.events if event.kind == "accused"] == ["pursuer-1"]
        assert episode.result["exploitability"] < 1e-6


def test_a_policy_of_duels_that_0_3_0_stored_for_it_plays_as_it_did(tmp_path):
    (tmp_path / "p.json").write_bytes(gzip.decompress((ROOT / "tests/data/released/duels-2.json.gz").read_bytes()))
    game = load_game(CHASES / "one-evader.toml", {"learner.method": "none"})
    policy = load_policy(tmp_path / "p.json", game)
    result = Episode(game, policy, compiled=False).result
    assert [result["closest_distance"], result["control_effort"]] == pytest.approx([1.116567319026, 15.66890036039])
    assert build_learner(load_game(CHASES / "one-evader.toml"), policy).method.carry()["samples"].any()
