"""`nashwire train`, and the policy and plan files."""

import json
import runpy
import sys

import numpy as np
import pytest

import nashwire
from nashwire.experiments import training
from nashwire.loading import load_game, load_policy
from nashwire.runtime.local import Episode
from nashwire_games.soccer.orders import facing
from nashwire_platform.learners.soccer.coach import Coach
from nashwire_schemas.policies import PolicyFile
from support import ROOT, nashwire_json
from support.soccer import game_of

SHORT = {"duration": 70, "learner.methods": "adaptive,psp,library"}
PLAN = 'format = 1\n[[plans]]\nname = "mine"\nbands = [4]\n[[plans.stages]]\nruns = { near_wing = [10, 5] }\n'


@pytest.mark.long
def test_the_result_depends_on_neither_workers_nor_an_interruption(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0.0)
    common = {"opponents": ["press", "block"], "set": SHORT, "batch": 2}

    def interrupt(leads):
        if len(leads) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        nashwire.train("soccer", 6, tmp_path / "cut.json", workers=1, progress=interrupt, **common)
    with pytest.raises(nashwire.InputError, match="other settings"):
        nashwire.train("soccer", 6, tmp_path / "cut.json", seed=2, **common)
    assert nashwire.train("soccer", 6, tmp_path / "cut.json", workers=1, **common)["resumed"] == 2
    sets = [f"--set={key}={value}" for key, value in SHORT.items()]
    options = ["--matches", "6", "--batch", "2", "--workers", "2", "--opponent", "press", "--opponent", "block"]
    assert nashwire_json("train", "soccer", "--out", tmp_path / "whole.json", *options, *sets)["resumed"] == 0
    for end in ".json", "-curve.csv", "-curve.png":
        assert (tmp_path / f"cut{end}").read_bytes() == (tmp_path / f"whole{end}").read_bytes()
    assert len(list(tmp_path.iterdir())) == 6
    policy = load_policy(tmp_path / "cut.json", game_of())
    assert policy["left.adaptive.spells"].sum() == 6
    assert policy["left.library.tries"].any(axis=(1, 2)).tolist() == [False, True, True, False, False]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mine.json", "mine-curve.png", "mine-checkpoint.json"])
def test_training_never_replaces_a_users_file(tmp_path, name):
    (tmp_path / name).write_text("precious")
    with pytest.raises(nashwire.InputError, match=name):
        nashwire.train("soccer", 1, tmp_path / "mine.json")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"scenario": "pursuit", "opponents": ["press"]}, "--opponent does not apply"),
        ({"matches": 0}, "--matches"),
        ({"opponents": ["blok"]}, "balanced, press"),
        ({"set": {"learner.methods": "ppo"}}, "'psp'"),
    ],
)
def test_bad_training_is_refused(tmp_path, keys, message):
    with pytest.raises(nashwire.InputError, match=message):
        nashwire.train(**{"scenario": "soccer", "matches": 1, "out": tmp_path / "out.json"} | keys)


def learned(**keys):
    policy = Coach(game_of(learner={"methods": "psp,safe_pass"}, **keys), None).policy()
    policy["left.psp.weights"] += np.arange(len(policy["left.psp.weights"]))
    return policy


def test_a_trained_team_can_play_on_the_right_and_does_not_learn_there():
    policy = Coach(game_of(), facing(None, learned())).first().policy
    assert (policy["coached"].tolist(), policy["picks"].any(axis=(1, 2)).tolist()) == ([0, 1], [False, True])


def test_a_policy_outlives_a_change_of_the_pool():
    one, two = ({"name": name, "stages": [{}]} for name in ("one", "two"))
    built_in = len(game_of().pool.names)
    weights = Coach(game_of(plans=[two, one]), learned(plans=[one])).policy()["left.psp.weights"]
    assert weights.tolist() == [*range(built_in), 0, built_in]


@pytest.mark.parametrize(
    ("name", "array"),
    [
        ("left.psp.weights", np.zeros(3)),
        ("left.psp.plans", np.zeros((2, 2))),
        ("left.pps.weights", np.ones(3)),
        ("left.safe_pass.normal", -np.ones(1)),
        ("shifts", np.full((2, 2, 2, 6, 3), 1e9)),
    ],
)
def test_a_policy_that_does_not_fit_is_refused_by_name(tmp_path, name, array):
    (tmp_path / "bad.json").write_text(PolicyFile.labelled("soccer", learned() | {name: array}, {}).model_dump_json())
    with pytest.raises(nashwire.InputError, match=rf"bad\.json.*{name.rpartition('.')[0] or name}"):
        load_policy(tmp_path / "bad.json", game_of())


def with_plans(tmp_path, text):
    (tmp_path / "plans.toml").write_bytes(text.encode())
    (tmp_path / "match.toml").write_text('game = "soccer"\nplans = "plans.toml"')
    return load_game(tmp_path / "match.toml")


def test_a_plan_file_extends_the_pool_and_is_copied_into_the_scenario(tmp_path):
    game = with_plans(tmp_path, "\ufeff" + PLAN.replace("near_wing", "Near_Wing").replace("\n", "\r\n"))
    assert (game.pool.names[-1], len(game.pool.names), game.pool.active[:, -1].sum()) == ("mine", 51, 4)
    assert load_game(json.loads(json.dumps(game.scenario.as_table()))).pool.stages == game.pool.stages
    with pytest.raises(nashwire.InputError, match="plans"):
        load_game({"game": "soccer", "plans": str(tmp_path / "plans.toml")})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAN.replace("mine", "overlap"), "two plans called 'overlap'"),
        (PLAN.replace("near_wing", "winger"), r"plans\.toml: plans\.1\.stages\.1\.runs.*near_wing"),
        (PLAN.replace("bands", "band"), "Did you mean bands"),
        (PLAN.replace("format = 1", "format = 2"), "format"),
        (PLAN + "shifts = { near_wing = [1, 1] }", "both runs and shifts"),
        ("format = 1\n" + "".join(PLAN[11:].replace("mine", f"p{n}") for n in range(230)), "limit is 256"),
    ],
    ids=range(6),
)
def test_a_bad_plan_is_refused_with_its_key(tmp_path, text, message):
    with pytest.raises(nashwire.InputError, match=message):
        with_plans(tmp_path, text)


@pytest.mark.long
def test_one_command_makes_the_table_and_agrees_with_evaluate(tmp_path, monkeypatch, capsys):
    arguments = [str(tmp_path), "--by-style", "--matches=2", "--workers=1", "--rows", "baseline", "random_plans"]
    monkeypatch.setattr(sys, "argv", ["soccer_learning.py", *arguments])
    runpy.run_path(str(ROOT / "benchmarks/soccer_learning.py"), run_name="__main__")
    baseline, row = (
        [cell.split()[0] for cell in line.split("|")[3:-1]] for line in capsys.readouterr().out.splitlines()[2:]
    )
    found = nashwire.evaluate(
        "soccer", 2, opponent="press", seed=10_001, set={"learner.methods": "random_plans"}, workers=1
    )
    assert found["goal_difference"] == float(baseline[1]) + float(row[1])


@pytest.mark.long
def test_the_table_of_controls_pairs_a_row_with_its_control_under_a_condition(tmp_path, monkeypatch, capsys):
    arguments = [str(tmp_path), "--matches=2", "--workers=1", "--conditions=delay", "--rows=no_lapses"]
    monkeypatch.setattr(sys, "argv", ["soccer_learning.py", *arguments])
    runpy.run_path(str(ROOT / "benchmarks/soccer_learning.py"), run_name="__main__")
    row, control = (
        np.array([json.loads(file.read_text()) for file in sorted(tmp_path.glob(f"{name}-*.json"))])
        for name in ("no_lapses", "baseline")
    )
    assert (row != control).any()
    assert f"| `no_lapses` | 0 | `baseline` | {(row - control).mean():+.2f} ± " in capsys.readouterr().out
    keys = {"faults": [{"kind": "delay", "delay": 0.1, "loss": 0.1}]}
    assert nashwire.evaluate("soccer", 2, seed=10_001, set=keys, workers=1)["goal_difference"] == control[0].mean()


def evaluated(scenario, **options):
    keys = {"duration": 20} | options.pop("set", {})
    return nashwire.evaluate(scenario, 2, set=keys, workers=1, **options)["statistics"]


@pytest.mark.slow
def test_a_style_as_the_opponent_replaces_a_fitted_team():
    assert evaluated("soccer-helios", opponent="press") == evaluated("soccer", set={"right.style": "press"})


@pytest.mark.slow
def test_rehearsing_is_limited_vision():
    assert evaluated("soccer", rehearse=True) == evaluated("soccer", set={"left.vision": "limited"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponent": "press", "set": {"right.style": "block"}}, "contradicts"),
        ({"rehearse": True, "set": {"left.vision": "full"}}, "contradicts"),
        ({"set": {"learner.exploration": 2}}, "has no effect"),
    ],
)
def test_an_option_without_effect_is_refused(options, message):
    with pytest.raises(nashwire.InputError, match=message):
        evaluated("soccer", **options)


@pytest.mark.slow
def test_a_fitted_or_trained_team_is_an_opponent_of_its_own(tmp_path):
    first, second, keys = tmp_path / "first.json", tmp_path / "second.json", {"set": SHORT, "workers": 1}
    nashwire.train("soccer-helios", 2, first, **keys)
    nashwire.train("soccer", 2, second, policy=first, opponents=["press", str(first)], **keys)
    one, two = (load_policy(file, game_of()) for file in (first, second))
    for policy, styles, others in (one, [], 1), (two, [1], 2):
        assert np.flatnonzero(policy["left.adaptive.styles"].any(axis=(1, 2, 3))).tolist() == styles
        assert policy["left.adaptive.styles_custom"].any(axis=(1, 2, 3)).tolist() == [True] * others
    assert not one["left.library.tries"].any()
    assert (two["left.adaptive.styles_custom"][0] == one["left.adaptive.styles_custom"][0]).all()
    assert '"soccer-helios"' in (tmp_path / "first-curve.csv").read_text()
    match = Episode(load_game("soccer-helios", {"duration": 70}), two)
    assert match.coordinator.decisions.metrics["recognised"] == "custom-1"
    coach = Coach(game_of(), None)
    coach.load(match.coordinator.decisions.learner.save())
    np.testing.assert_equal(coach.save(), match.coordinator.decisions.learner.save())
    assert Coach(game_of(), facing(one, two)).policy()["right.adaptive.styles_custom"].shape[0] == 2


def test_the_figures_of_players_add_up_to_their_teams_and_the_match():
    found = nashwire.evaluate("soccer", 2, details=True, set={"duration": 120, "players": 5}, workers=1)
    teams, players = found["teams"], found["players"]
    assert (list(teams), len(players)) == (["left", "right"], 10)
    for name, whole in {"passes": "completed_passes", "shots": "shots", "goals": "goals"}.items():
        assert sum(team[name]["mean"] for team in teams.values()) == found["statistics"][whole]["mean"]
    assert sum(players[f"left-{n}"]["passes"]["mean"] for n in range(1, 6)) == teams["left"]["passes"]["mean"] > 0
    assert players["left-1"]["distance"]["mean"] < players["left-4"]["distance"]["mean"] < 1.05 * 1200
    assert players["left-3"]["return"]["mean"] == found["goal_difference"]
