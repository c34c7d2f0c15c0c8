"""Whole matches through the coordinator."""

import numpy as np
import pytest
from scipy import stats

from nashwire import evaluate
from nashwire.experiments.intervals import estimate
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.soccer.orders import SHOOT, default_policy
from nashwire_games.soccer.state import named
from nashwire_games.soccer.styles import STYLES
from nashwire_schemas.errors import InputError
from nashwire_schemas.policies import PolicyFile

KEEPER_CRASH = [{"agent": "left-1", "kind": "crash", "at": 5.0, "until": 40.0}]


@pytest.mark.long
def test_two_hundred_baseline_matches_look_like_soccer():
    report = evaluate("soccer", 200)
    figures = report["statistics"]
    assert 2 <= report["goals_per_match"] <= 8
    assert figures["completed_passes"]["min"] >= 100
    assert figures["play_on_share"]["min"] >= 0.75
    assert abs(report["goal_difference"]) <= 1.5 * report["ci95"]  # three standard errors
    # No match is stuck: each runs its whole clock, with a ball that moves and changes hands.
    assert figures["cycles"]["min"] == 5999
    assert figures["mean_ball_speed"]["min"] > 0.8
    assert figures["possession_changes"]["min"] >= 10


@pytest.mark.slow
def test_the_styles_differ_in_kind():
    def habits(style):
        states = [Episode(load_game("soccer", {"left.style": style}, seed=seed)).trajectory.states for seed in range(4)]
        rows = named(np.concatenate(states))
        rows = rows[rows["mode"] == 0]
        ours, team = rows["kicker"] < 11, rows["players"][:, 1:11]
        their_build_up = ~ours & (rows["ball"]["x"] > 10)
        gaps = np.hypot(team["x"] - rows["ball"]["x"][:, None], team["y"] - rows["ball"]["y"][:, None])
        return {
            "distance": np.sort(gaps[their_build_up])[:, :2].mean(),
            "depth": team["x"][~ours & (np.abs(rows["ball"]["x"]) < 10)].mean(),
            "width": np.abs(rows["ball"]["y"][ours]).mean(),
        }

    found = {style: habits(style) for style in STYLES}
    assert min(found, key=lambda style: found[style]["distance"]) == "press"
    assert min(found, key=lambda style: found[style]["depth"]) == "block"
    assert max(found, key=lambda style: found[style]["width"]) == "wings"


@pytest.mark.slow
def test_a_stand_in_keeps_goal_until_the_keeper_returns():
    game = load_game("soccer", {"duration": 140.0, "faults": KEEPER_CRASH})
    episode = Episode(game)
    players = named(episode.trajectory.states)["players"]
    assert not players["present"][60:400, 0].any()
    assert np.median(players["x"][200:400, 7]) < -33
    assert np.median(players["x"][500:700, 0]) < -33 < np.median(players["x"][550:700, 7]) + 10
    assert episode.coordinator.decisions.policy["roles"].tolist() == [list(range(11))] * 2
    assert Episode(game, compiled=False).result == episode.result


def test_a_match_goes_on_over_bad_links():
    faults = [{"agent": "left-*", "kind": "delay", "delay": 0.1}, {"agent": "right-*", "kind": "loss", "loss": 0.2}]
    result = Episode(load_game("soccer", {"duration": 60.0, "faults": faults})).result
    assert (result["outcome"], result["cycles"]) == ("time_over", 599)
    assert result["completed_passes"] >= 5


@pytest.mark.slow
def test_an_evaluation_is_the_same_on_any_number_of_workers():
    keys = {"set": {"duration": 60.0}, "seed": 7}
    one, two = (evaluate("soccer", 5, workers=workers, **keys) | {"cycles_per_cpu_second": 0} for workers in (1, 2))
    assert one == two
    runs = [Episode(load_game("soccer", {"duration": 60.0}, seed=seed)).result for seed in range(7, 12)]
    assert one["passes_per_match"] == np.mean([run["completed_passes"] for run in runs])


@pytest.mark.slow
def test_a_team_that_never_shoots_loses_on_either_side(tmp_path):
    shy = default_policy(11)
    shy["bias"][0, :, SHOOT] = -1000
    (file := tmp_path / "shy.json").write_text(PolicyFile.of(load_game("soccer"), shy).model_dump_json())
    left, right = (evaluate("soccer", 8, workers=1, **{role: file}) for role in ("policy", "opponent"))
    assert left["goal_difference"] < 0 < right["goal_difference"]


def test_intervals_are_students():
    values = [3, 1, 4, 1, 5, 9, 2]
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert estimate(values)["ci95"] == pytest.approx((high - low) / 2)
    assert estimate([3])["ci95"] is None


@pytest.mark.parametrize(
    ("scenario", "matches", "workers", "message"),
    [("soccer", 0, 1, "--matches"), ("soccer", 1, 0, "--workers")],
)
def test_an_evaluation_refuses_bad_input(scenario, matches, workers, message):
    with pytest.raises(InputError, match=message):
        evaluate(scenario, matches, workers=workers)
