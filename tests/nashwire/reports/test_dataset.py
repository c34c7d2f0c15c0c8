import numpy as np
import pytest

import nashwire
from nashwire.games.soccer.dataset import dataset
from nashwire.loading import load_game
from nashwire.reports.exporting import export
from nashwire.reports.plotting import plot
from nashwire.runtime.local import Episode
from nashwire_games.soccer.network import FEATURE_COUNT, FIRST_PASS, MASK, SKILL_COUNT, Decision, arrays_of
from nashwire_games.soccer.orders import REPORT_SIZE, default_policy
from support.soccer import whole_match


def agreement(scenario, episodes):
    """The skills that a team chose at random, and those inferred for the same cycles."""
    policy, pairs = arrays_of([(np.zeros((SKILL_COUNT, FEATURE_COUNT)), np.zeros(SKILL_COUNT))], epsilon=1.0), []
    for seed in range(episodes):
        game = load_game(scenario, seed=seed)
        whole = default_policy(game.side_size) | policy
        told, data = whole_match(game, whole).experience, dataset(game, Episode(game, whole).trajectory)
        chosen = told.sensed[:, REPORT_SIZE:].copy().view(Decision.dtype)[:, 0]
        at = told.ticks[chosen["decided"] > 0], told.seats[chosen["decided"] > 0]
        assert np.array_equal(data["observations"][at], chosen["features"][chosen["decided"] > 0])
        pairs += zip(chosen["skill"][chosen["decided"] > 0].astype(int), data["skills"][at], strict=True)
    return np.transpose(pairs)


@pytest.mark.slow
def test_observations_are_the_players_own_and_inferred_skills_are_mostly_the_chosen_ones():
    chosen, inferred = agreement("keepaway", 30)
    assert len(chosen) > 50
    assert np.mean(chosen == inferred) > 0.75
    assert np.mean((chosen == inferred)[inferred >= FIRST_PASS]) > 0.9


def test_a_stored_task_has_its_rewards_and_figures(tmp_path):
    result = nashwire.run("keepaway", mode="local")
    assert nashwire.load("latest").dataset()["rewards"][:, 0].sum() == pytest.approx(result["episode_seconds"])
    assert len(plot("latest", tmp_path, ["svg"], None, force=False)) == 5


@pytest.mark.slow
def test_a_match_and_its_imported_log_give_the_same_data_set(match, tmp_path):
    log, file = export("latest", tmp_path, ["rcg", "npz"], force=False)
    with np.load(file) as arrays:
        data = dict(arrays)
    assert data["observations"].shape == (match["ticks"] + 1, 6, len(data["features"]))
    assert data["rewards"][:, [0, 3]].sum(axis=0).tolist() == [
        np.subtract(*match["score"]),
        -np.subtract(*match["score"]),
    ]
    assert np.take_along_axis(data["observations"][:-1, :, MASK:], data["skills"][..., None], 2).all()
    assert (data["skills"] >= FIRST_PASS).sum() >= match["completed_passes"] * 0.8
    nashwire.import_log(log)
    imported = nashwire.load("latest").dataset()
    assert np.isnan(imported["actions"]).all()
    assert (imported["skills"][:, 3:11] == -1).all()
    counts = [(skills >= FIRST_PASS).sum() for skills in (data["skills"], imported["skills"])]
    assert counts[1] == pytest.approx(counts[0], abs=2)


def test_a_game_without_data_sets_says_so(chase):
    with pytest.raises(nashwire.InputError, match="states and actions"):
        nashwire.load("latest").dataset()


@pytest.mark.filterwarnings("error")
def test_a_task_with_no_opponent_is_drawn_and_exported(tmp_path):
    nashwire.run("hfo", mode="local", set={"right.players": 0})
    assert len(plot("latest", tmp_path, ["svg"], None, force=False)) == 5
    assert len(export("latest", tmp_path, ["npz", "rcg", "parquet"], force=False)) == 8
