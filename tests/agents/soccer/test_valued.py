"""Players who follow learned action values, and the tuning that answers what real opponents do."""

import numpy as np
import pytest

from nashwire_games.soccer import rules
from nashwire_games.soccer.orders import CLEAR, DRIBBLE, PASS, REPORT, REPORT_SIZE, default_policy
from nashwire_games.soccer.state import named
from nashwire_games.soccer.values import BALL_SIZE, MARK_FEATURES, MARK_SIZE, MARKING, WITH_BALL, Sample
from support.soccer import Pitch, game_of, whole_match


def valued(exploration=0.0):
    policy = default_policy(rules.TEAM)
    policy["values"][0, :BALL_SIZE, 1], policy["exploration"][0] = 0.1, exploration
    return policy


@pytest.mark.parametrize("option", [DRIBBLE, PASS, CLEAR])
def test_the_player_with_the_ball_takes_the_option_of_greatest_value(option):
    policy = valued()
    policy["values"][0, [option, BALL_SIZE], 0] = 1.0
    players = {6: (0, 0, 0), 9: (12, 8, 0), 11: (50, 0, 180), 12: (25, -5, 180), 13: (25, 20, 180)}
    pitch = Pitch((0.6, 0, 0, 0), players, left={"tuning": {"shortlist": 500}}).think(6, policy=policy)
    pitch.step()
    assert np.array(pitch.moves[6].sensed).view(REPORT)["choice"]["option"] == option


@pytest.mark.parametrize(("stance", "nearer"), [("goal_side", (-52.5, 0)), ("ball_side", (-30, 25))])
def test_a_defender_marks_on_the_side_of_greatest_value(stance, nearer):
    policy = valued()
    policy["marking"][0, 0, MARK_FEATURES.index(stance)] = 0.1
    players = {2: (-45, 0, 0), 20: (-30, 25.5, 180), 21: (-38, 6, 180), 4: (-31, 22, 0)}
    pitch = Pitch((-30, 25, 0, 0), players).think(2, policy=policy)
    pitch.step(cycles=40)
    offset, way = np.array([pitch.players[2].x + 38, pitch.players[2].y - 6]), np.subtract(nearer, (-38, 6))
    assert np.hypot(*offset) < 2
    assert offset @ way / np.hypot(*offset) / np.hypot(*way) > 0.8


def test_reports_hold_the_networks_value_and_centred_features():
    policy, rng = valued(exploration=1.0), np.random.default_rng(0)
    policy["values"][0] = rng.normal(0, 0.05, policy["values"][0].shape)
    told = whole_match(game_of(duration=200.0, learner={"methods": "pitch_q"}), policy).experience
    samples = told.sensed[:, REPORT_SIZE:].copy().view(Sample.dtype)[:, 0]
    choices, marks = (samples[samples["kind"] == kind] for kind in (WITH_BALL, MARKING))
    assert not samples["kind"][told.seats >= rules.TEAM].any()
    assert np.abs(samples["features"]).max() < 10
    q = np.maximum(choices["features"] @ policy["values"][0, :-1], 0) @ policy["values"][0, -1]
    greedy = np.isclose(q, choices["value"], rtol=0, atol=1e-12)
    assert 0.3 < greedy.mean() < 0.95
    centred = marks["features"][:, :MARK_SIZE]
    assert len(centred) > 50
    assert (np.abs(centred.mean(axis=0)) < 4 * centred.std(axis=0) / len(centred) ** 0.5).all()


def test_a_team_can_do_without_two_legged_dashes():
    commands = whole_match(game_of(duration=30.0, left={"tuning": {"two_legged": 0}})).actions[:, :, rules.COMMAND]
    assert (commands == rules.DASH_LEGS).any(axis=0).reshape(2, -1).any(axis=1).tolist() == [False, True]


def test_a_team_that_fouls_is_cautioned_and_nobody_is_sent_off():
    last = named(whole_match(game_of(right={"tuning": {"foul": 1}})).states)[-1]
    assert int(last["booked"]) % 2**rules.TEAM == 0 < int(last["booked"])
    assert last["sent_off"] == 0


def test_a_resting_goalie_leaves_a_far_ball_alone():
    def moved(rest):
        pitch = Pitch((-5, 25, 0, 0), {0: (-49, 0, 90), 20: (-5, 25.5, 180)}, left={"tuning": {"keeper_rest": rest}})
        pitch.think(0).step(cycles=20)
        return np.hypot(pitch.players[0].x + 49, pitch.players[0].y)

    assert moved(2) == 0 < moved(0)


def test_a_careful_tackle_avoids_an_opponent():
    def gap(care):
        players = {2: (-40, 0, 0), 20: (-38, 0, 180), 21: (-33, 0.5, 180), 6: (-28, 10, 0)}
        pitch = Pitch((-38.7, 0, 0, 0), players, left={"tuning": {"tackle_care": care}}).think(2)
        pitch.step()
        assert pitch.players[2].event == rules.TACKLE_WON
        return abs(pitch.ball.y + pitch.ball.vy / pitch.ball.vx * (-33 - pitch.ball.x) - 0.5)

    assert gap(0) < 1 < 1.5 < gap(3)  # a player reaches 1.085 m


def test_spacing_keeps_team_mates_apart():
    def bunched(spacing):
        players = named(whole_match(game_of(duration=200.0, left={"tuning": {"spacing": spacing}})).states)["players"]
        places = (players["x"] + 1j * players["y"])[:, : rules.TEAM]
        return ((np.abs(places[:, :, None] - places[:, None]) < 1.5).sum(axis=(1, 2)) > rules.TEAM).mean()

    assert bunched(4) < 0.75 * bunched(0)
