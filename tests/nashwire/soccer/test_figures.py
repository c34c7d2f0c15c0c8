"""A soccer result's figures are true or null. The true ones are worked out again from the stored run's columns."""

import math

import numpy as np
import pytest

import nashwire
from nashwire.reports.exporting import export

CRASHED = [{"agent": "*", "kind": "crash", "at": 0.5}]
ONE_RETURNS = [{"agent": "left-1", "kind": "crash", "at": 0.3, "until": 0.9}]
LOG = """ULG4
(playmode 1 play_on)
(show 1 ((b) 0 0 0 0) ((l 1) 0 0x1 -9 0 0 0 0 0 (v h 120) (s 7000 1 1) (c 0 0 0 0 0 0 0 0 0 0 0)))
(show 2 ((b) 0 0 0 0) ((l 1) 0 0x1 -8.5 0 0.2 0 0 0 (v h 120) (s 6900 1 1) (c 0 1 0 0 0 0 0 0 0 0 0)))
"""


def mean(values):
    return pytest.approx(sum(values) / len(values)) if values else None


def worked_out(run, goalies):
    """The figures of motion and stamina, by plain loops over the record."""
    modes, ball = run.shared["play_mode"], np.column_stack([run.shared["ball_x"], run.shared["ball_y"]])
    rows = [[dict(zip(run.entries, player, strict=True)) for player in row] for row in run.states.tolist()]
    outfield = [seat for seat, name in enumerate(run.agents) if name not in goalies]
    cycles = [row for row in range(1, len(rows)) if modes[row - 1] == modes[row] == "play_on"]
    moves = [
        (rows[row - 1][seat], rows[row][seat]) for row in cycles for seat in outfield if rows[row][seat]["present"]
    ]
    last = [rows[-1][seat] for seat in outfield if rows[-1][seat]["present"]]
    return {
        "mean_player_speed": mean([math.dist((a["x"], a["y"]), (b["x"], b["y"])) for a, b in moves]),
        "mean_player_stored_speed": mean([math.hypot(b["vx"], b["vy"]) for _, b in moves]),
        "mean_ball_speed": mean([math.dist(ball[row - 1], ball[row]) for row in cycles]),
        **{f"end_{name}": mean([player[name] for player in last]) for name in ("stamina", "recovery", "capacity")},
    }


@pytest.mark.parametrize(
    ("scenario", "keys", "goalies"),
    [
        ("hfo", {}, []),
        ("hfo", {"right.players": 2, "duration": 5}, ["right-1"]),
        ("hfo", {"duration": 0.2}, []),
        ("keepaway", {"duration": 5, "faults": ONE_RETURNS}, []),
        ("keepaway", {"duration": 2, "faults": CRASHED}, []),
        ("corner", {"duration": 0.2}, ["right-1"]),
        ("counter-attack", {"duration": 3}, ["right-1"]),
        ("soccer", {"players": 1, "duration": 4}, ["left-1", "right-1"]),
        ("soccer", {"players": 3, "duration": 0.2}, ["left-1", "right-1"]),
    ],
)
def test_speeds_and_stamina_are_those_of_the_record_or_null(scenario, keys, goalies):
    result = nashwire.run(scenario, mode="local", set=keys)
    expected = worked_out(nashwire.load(result), goalies)
    assert {name: result[name] for name in expected} == expected
    assert (result["mean_pass_length"] is None) == (result["completed_passes"] == 0)
    assert (result["ball_noise_mean"] is None) == (result["ball_noise_max"] is None)
    assert 0 not in (result["end_stamina"], result["ball_noise_max"])


def test_an_exported_task_comes_back_with_its_own_goalies(tmp_path):
    played = nashwire.run("hfo", mode="local", set={"right.players": 1, "duration": 5})
    back = nashwire.import_log(*export(played["run_id"], tmp_path, ["rcg"], force=False))
    for name in "mean_player_speed", "end_stamina":
        assert back[name] == pytest.approx(played[name], rel=1e-3)


def test_what_a_log_does_not_tell_is_null(tmp_path):
    (tmp_path / "old.rcg").write_text(LOG)
    result = nashwire.import_log(tmp_path / "old.rcg")
    assert (result["mean_player_speed"], result["end_stamina"], result["mean_ball_speed"]) == (0.5, 6900, 0)
    assert [result[name] for name in ("end_capacity", "mean_pass_length", "ball_noise_max")] == [None] * 3


def test_a_log_whose_clock_never_ran_has_no_share_of_play(tmp_path):
    (tmp_path / "idle.rcg").write_text("\n".join(LOG.replace("play_on", "before_kick_off").splitlines()[:3]) + "\n")
    result = nashwire.import_log(tmp_path / "idle.rcg")
    assert [result[name] for name in ("play_on_share", "play_on_share_of_frames", "mean_ball_speed")] == [None] * 3
    assert nashwire.load(result).info.conclusion[-1].endswith("the clock never ran.")


@pytest.mark.slow
def test_an_evaluation_leaves_out_the_episodes_without_a_figure():
    found = nashwire.evaluate("keepaway", 20, set={"duration": 2.0}, workers=1)["statistics"]
    assert found["completed_passes"]["min"] == 0 < found["mean_pass_length"]["min"]
    assert 0 < found["mean_pass_length"]["n"] < 20
