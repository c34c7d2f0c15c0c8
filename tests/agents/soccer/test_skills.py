"""Each skill, by what it achieves in the real physics."""

import numpy as np
import pytest

from nashwire_agents.soccer.skills.odds import chance_of, forecast_error, safe_pass, safety_for
from nashwire_games.soccer import orders, rules
from nashwire_games.soccer.state import named
from support.soccer import KIT, Pitch, game_of, whole_match

KEEPER, STRIKER, WINGER, THEIR_KEEPER, THEIR_BACK = 0, 10, 8, 11, 12


def choice(pitch, slot):
    report = np.array(pitch.moves[slot].sensed).view(orders.REPORT)[0]
    told = dict(zip(orders.Choice.dtype.names, report["choice"].item(), strict=True))
    return orders.OPTIONS[int(told["option"])], told["receiver"]


def test_interception_is_within_a_few_cycles_of_a_bound_that_ignores_turning():
    random, delays = np.random.default_rng(2), []
    for _ in range(40):
        start, velocity = random.uniform(-10, 10, 2), random.uniform(-1.2, 1.2, 2)
        pitch = Pitch((0, 0, *velocity), {STRIKER: (*start, random.uniform(-180, 180))}).think(STRIKER)
        cycles = np.arange(60)
        gap = np.linalg.norm(np.outer((1 - 0.94**cycles) / 0.06, velocity) - start, axis=1)
        bound = np.argmax(gap <= 1.085 + cycles - 0.4 * (1 - 0.4**cycles) / 0.6)
        delays.append(pitch.until(lambda pitch=pitch: pitch.moves[STRIKER].sensed if pitch.tick else False) - 1 - bound)
    assert min(delays) >= 0
    assert np.median(delays) <= 2


@pytest.mark.parametrize("body", [0, 90, 180])
def test_a_lone_striker_dribbles_up_and_beats_the_keeper(body):
    pitch = Pitch((10.5, 15, 0, 0), {STRIKER: (10, 15, body), THEIR_KEEPER: (50, 0, 180)}).think(STRIKER, THEIR_KEEPER)
    pitch.until(lambda: pitch.mode != "play_on")
    assert pitch.mode == "goal_l"


@pytest.mark.parametrize("aim", [-6.0, 0.0, 5.0])
def test_the_keeper_catches_a_long_shot(aim):
    pitch = Pitch((-28, 0, -2.7, 2.7 * aim / 24.5), {KEEPER: (-49.5, 0, 90)}).think(KEEPER)
    pitch.until(lambda: pitch.mode != "play_on")
    assert pitch.mode == "goalie_catch_ball_l"


def test_the_keeper_kicks_a_back_pass():
    pitch = Pitch((-35, 0, -1.5, 0), {KEEPER: (-49.5, 0, 90), 1: (-33, 0, 180)}).think(KEEPER)
    pitch.state.kicker = 1
    pitch.until(lambda: pitch.players[KEEPER].event)
    assert (pitch.players[KEEPER].event, pitch.mode) == (rules.KICKED, "play_on")


def passing_scene(winger_x, policy=None):
    players = {STRIKER: (0, 0, 0), WINGER: (winger_x, -14, 0), THEIR_KEEPER: (50, 0, 180), THEIR_BACK: (15, 5, 180)}
    return Pitch((0.6, 0, 0, 0), players).think(STRIKER, WINGER, THEIR_BACK, policy=policy)


def test_a_through_pass_finds_an_onside_runner():
    pitch = passing_scene(14)
    pitch.step()
    assert choice(pitch, STRIKER) == ("through_pass", WINGER)
    pitch.until(lambda: pitch.state.kicker not in (STRIKER, -1))
    assert (pitch.state.kicker, pitch.mode) == (WINGER, "play_on")


def test_nobody_passes_to_an_offside_player():
    pitch = passing_scene(17)
    pitch.step()
    assert choice(pitch, STRIKER)[1] != WINGER


@pytest.mark.parametrize("option", [orders.HOLD, orders.DRIBBLE, orders.PASS, orders.CLEAR])
def test_the_policy_biases_the_choice(option):
    policy = orders.default_policy(rules.TEAM)
    policy["bias"][rules.LEFT, :, option] = 500
    pitch = passing_scene(14, policy)
    pitch.step()
    assert choice(pitch, STRIKER)[0] == orders.OPTIONS[option]


def test_a_defender_takes_the_ball_from_an_opponent_who_stands_on_it():
    pitch = Pitch((-20, 0, 0, 0), {1: (-30, 5, 0), THEIR_BACK: (-19.5, 0, 180)}).think(1)
    pitch.until(lambda: pitch.state.kicker == 1, limit=25)
    assert pitch.ball.vx > 0


def test_the_safe_pass_is_the_weighted_sum_of_the_paper():
    lapses = np.zeros((orders.LAPSES, orders.LAPSE_CYCLES))
    during_a, during_b = np.array([0.1, 0.15, 0.35, 0.3, 0.1]), np.array([0.15, 0.4, 0.45])
    lapses[orders.IDLE], lapses[orders.RUN_AWAY, :3] = 0.2 * during_a, 0.1 * during_b
    success_a = [chance_of(min(2.0, (3.0 - lost) / forecast_error(10))) for lost in (0, 1, 2, 3, 4)]
    success_b = [chance_of(min(2.0, (3.0 - lost) / forecast_error(10))) for lost in (1, 3, 5)]
    expected = 0.2 * during_a @ success_a + 0.1 * during_b @ success_b + 0.7 * chance_of(2.0)
    assert safe_pass(lapses, 2.0, 3.0, 1.0, 1.0, 10) == pytest.approx(expected)
    assert expected < chance_of(2.0) - 0.05
    assert safety_for(chance_of(1.3)) == pytest.approx(1.3)


def test_with_limited_vision_a_player_does_not_know_what_is_behind_it():
    def first_action(ball_x, vision):
        pitch = Pitch((ball_x, 0, 0, 0), {STRIKER: (0, 0, 0)}, left={"vision": vision}).think(STRIKER)
        pitch.step()
        return pitch.moves[STRIKER].action

    assert first_action(-10, "limited") == first_action(-20, "limited") != first_action(10, "limited")


def test_with_limited_vision_a_player_finds_the_ball_and_scores():
    pitch = Pitch((10, 8, 0, 0), {STRIKER: (20, 0, 0)}, left={"vision": "limited"}, noise=True).think(STRIKER)
    pitch.until(lambda: pitch.mode != "play_on", limit=150)
    assert pitch.mode == "goal_l"


def test_a_late_view_is_carried_forward():
    pitch = Pitch((0, 0, 0, 0), {STRIKER: (5, 0.6, 180)})
    pitch.ball.vx = 1.8  # three cycles later it is at the player's feet
    view, player = pitch.world.view(0, None), pitch.think(STRIKER).minds[STRIKER]
    assert (bool(player.play(0, view, 0).sensed), bool(player.play(3, view, 3).sensed)) == (False, True)
    assert KIT.player(pitch.game.briefing(0)).play(0, None, 0).action == [0] * rules.ACTION_SIZE


@pytest.mark.slow
@pytest.mark.parametrize("vision", ["full", "limited"])
def test_every_command_of_a_match_is_legal_and_stamina_lasts(vision):
    stretch = whole_match(game_of(left={"vision": vision}, right={"vision": vision, "style": "press"}))
    command, first, second, third, _, neck = stretch.actions[..., : rules.ACTION_SIZE].reshape(-1, rules.ACTION_SIZE).T
    assert set(command) <= set(range(len(rules.COMMANDS)))
    powered = np.isin(command, (rules.DASH, rules.DASH_LEGS, rules.KICK))
    assert 0 <= min(first[powered].min(), third.min()) <= max(first[powered].max(), third.max()) <= 100
    assert np.abs([first, second, neck]).max() <= 180
    assert neck.any() == (vision == "limited")
    assert named(stretch.states)["players"]["recovery"][-1].mean() > 0.9


def test_a_trailing_team_pushes_up_no_further_in_extra_time_than_at_the_end_of_the_match():
    def post(time):
        pitch = Pitch((0, 0, 0, 0), {1: (-30, 5, 0), STRIKER: (-1, 0, 0), THEIR_BACK: (45, 0, 180)}).think(1)
        pitch.state.time, pitch.state["score"][1] = time, 2
        pitch.step()
        return pitch.minds[1]._world["bodies"][1]["post_x"]

    assert post(3000) < post(6000) == post(8000)
