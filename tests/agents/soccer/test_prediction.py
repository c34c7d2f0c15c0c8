"""Players behind late views and late commands, in a loop that applies the faults itself."""

import numpy as np
import pytest

from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.soccer import rules
from nashwire_games.soccer.state import named
from support.soccer import KIT, Pitch, game_of

MOTION = ["x", "y", "vx", "vy"]


def play(world, minds, presence, ticks, ages, acting):
    """Yield each tick once the players have decided. They see views `ages[tick]` old, and the commands that act are
    those of tick `acting[tick]`, or none if that is negative. The slots of `minds` are seats."""
    views, sent, size = [], [], rules.LONG_ACTION_SIZE
    for tick in range(ticks):
        views.append(world.view(tick, None))
        sent.append(np.zeros((len(presence), size)))
        age = min(tick, int(ages[tick]))
        for seat, mind in minds.items():
            action = mind.play(tick, views[tick - age], age).action
            sent[tick][seat, : len(action)] = action
        yield tick
        world.step(tick, sent[acting[tick]] if acting[tick] >= 0 else 0 * sent[0], presence, [])


def estimates(ages, acting, vision="full", seed=1):
    """The input delay that each of six players has found after each tick of a match with noise and a half-time."""
    game = game_of(players=3, duration=len(ages) / 10, seed=seed, left={"vision": vision}, right={"vision": vision})
    minds, policy = {seat: KIT.player(game.briefing(seat)) for seat in range(6)}, KIT.learner(game, None).first().policy
    for seat, mind in minds.items():
        mind.adopt(game.share(policy, seat))
    ticks = play(game.world(), minds, np.ones(6), len(ages), ages, acting)
    return np.array([[mind._memory.commands.input_delay for mind in minds.values()] for _ in ticks])


def bad_link(ticks):
    """The ages of the newest view over a link with a cycle of delay, which loses a fifth of the frames."""
    arrived = np.random.default_rng(0).random(ticks) > 0.2
    return 1 + np.arange(ticks) - np.maximum.accumulate(np.arange(ticks) * arrived)


@pytest.mark.parametrize("slot", [10, 21])
@pytest.mark.parametrize(("age", "input_delay"), [(1, 0), (4, 0), (0, 2), (2, 1)])
def test_without_noise_a_lone_player_predicts_the_state_in_which_its_command_acts(slot, age, input_delay):
    sign, ticks = 1 if slot < rules.TEAM else -1, 100
    pitch = Pitch((-20 * sign, 5, 0, 0), {slot: (-45 * sign, -15, 40)}).think(slot)
    mind, predicted, true, kicks = pitch.minds[slot], [], [], 0
    for _ in play(pitch.world, pitch.minds, pitch.presence, ticks, [age] * ticks, np.arange(ticks) - input_delay):
        me, player = mind._world.bodies[10], pitch.players[slot]
        predicted.append([*me[MOTION].item(), *mind._world.ball[MOTION].item(), np.cos(np.radians(me.body))])
        true.append([*player[MOTION].item(), *pitch.ball[MOTION].item(), np.cos(np.radians(player.body))])
        kicks += player.event == rules.KICKED
    found = 45  # by this tick it knows its input delay
    assert kicks >= 3
    np.testing.assert_allclose(
        sign * np.array(predicted)[found : ticks - input_delay], true[found + input_delay :], atol=0.03
    )


def test_a_late_player_foresees_the_shot_of_an_opponent():
    pitch = Pitch((-42.6, 3, 0, 0), {0: (-50, -3, 90), 21: (-42, 3, 180)}).think(0, 21)
    view, keeper = pitch.world.view(0, None), pitch.minds.pop(0)
    pitch.step()
    keeper.play(1, view, 1)
    assert pitch.ball.vx < -2
    assert keeper._world.ball[MOTION].item() == pytest.approx(pitch.ball[MOTION].item(), abs=0.01)


@pytest.mark.parametrize("vision", ["full", "limited"])
@pytest.mark.parametrize(("input_delay", "link"), [(1, np.zeros), (3, bad_link), (10, np.zeros)])
def test_players_find_their_input_delay_and_no_other(vision, input_delay, link):
    found = estimates(link(200), np.arange(200) - input_delay, vision)
    assert set(found.flat) == {0, input_delay}
    assert (found[-1, [1, 2, 4, 5]] == input_delay).all()  # a keeper may have had no need to dash


def test_they_follow_a_delay_that_comes_changes_and_goes():
    delays = np.repeat([0, 3, 1, 0], 120)
    found = estimates(np.zeros(480), np.arange(480) - delays)
    assert (found[119::120, [1, 2, 4, 5]].T == [0, 3, 1, 0]).all()


TICKS = np.arange(300)
NO_DELAY = {
    "no fault": TICKS,
    "stuck": np.where(TICKS % 40 < 25, TICKS, TICKS // 40 * 40 + 24),
    "missed commands": np.where(np.random.default_rng(1).random(300) < 0.3, -1, TICKS),
}


@pytest.mark.parametrize("link", [np.zeros, bad_link])
@pytest.mark.parametrize("fault", NO_DELAY)
def test_they_find_no_delay_that_is_not_there(fault, link):
    assert not estimates(link(300), NO_DELAY[fault]).any()


DASHER = """
import nashwire

class Dasher(nashwire.Behaviour):
    def act(self, seen):
        seen.turn_neck(1.0 if seen.input_delay == 0.2 else 0.0)
        return "dash", 100 * seen.rng.random(), 0
"""


def test_a_behaviour_reads_the_delay_that_its_own_commands_reveal(tmp_path):
    (tmp_path / "dasher.py").write_text(DASHER)
    (path := tmp_path / "match.toml").write_text(
        'game = "soccer"\n[[behaviours]]\nuse = "dasher.py:Dasher"\nagent = "*"'
    )
    late = {"agent": "left-2", "kind": "input_delay", "delay": 0.2}
    run = Episode(load_game(path, {"players": 2, "duration": 6, "faults": [late]}), compiled=False)
    necks = named(run.trajectory.states)["players"]["neck"][-1]
    assert np.flatnonzero(necks).tolist() == [1]


def test_a_team_that_is_a_cycle_late_keeps_up_with_its_twin():
    keys = {"duration": 120, "faults": [{"agent": "left-*", "kind": "delay", "delay": 0.1}]}
    left, right = np.sum([Episode(load_game("soccer", keys, seed=seed)).summary["score"] for seed in range(3)], axis=0)
    assert right - left <= 7  # players who only let the view coast lose by about 25
