"""The compiled loop against players that each get the frame as JSON."""

import msgspec
import numpy as np
import pytest

from nashwire_games.soccer.state import named
from support.soccer import KIT, game_of, whole_match


def over_the_wire(value):
    return msgspec.json.decode(msgspec.json.encode(value))


@pytest.mark.parametrize("keys", [{}, {"left": {"vision": "limited"}}, {"players": 4, "right": {"style": "block"}}])
def test_the_loop_plays_the_same_bits_as_separate_players(keys):
    game = game_of(seed=5, **keys)
    seats = len(game.agents)
    fast_world, world, coach, belief = game.world(), game.world(), KIT.learner(game, None), game.belief()
    shortcut, policy, players = KIT.shortcut(game, fast_world), coach.first().policy, {}
    for start, down in [(0, []), (300, [0, seats - 1]), (600, [])]:
        acting = ~np.isin(np.arange(seats), down)
        policy = coach.update(start, acting, None).policy or policy
        stretch, told = shortcut.advance(start, 300, policy, acting, belief), []
        players = {
            seat: players.get(seat) or KIT.player(over_the_wire(game.briefing(seat)))
            for seat in np.flatnonzero(acting).tolist()
        }
        for seat, player in players.items():
            player.adopt(over_the_wire(game.share(policy, seat)))
        for tick in range(start, start + 300):
            view, actions = over_the_wire(world.view(tick, belief)), np.zeros((seats, game.action_size))
            for seat, player in players.items():
                actions[seat], _, sensed = over_the_wire(player.play(tick, view, 0))
                told += [(seat, tick, sensed)] if sensed else []
            world.step(tick, actions, np.where(acting, 1.0, -1.0), [])
            assert actions.tobytes() == stretch.actions[tick - start].tobytes(), tick
            assert world.state.tobytes() == stretch.states[tick - start].tobytes(), tick
        assert told
        assert told == list(zip(*(part.tolist() for part in stretch.experience[:3]), strict=True))


def test_a_trailing_team_pushes_up_late_and_a_leading_one_drops_back():
    def depth(lead):
        game = game_of(noise=False)
        world = game.world()
        world.record.time, world.record["score"][0], world.record["score"][1] = 5800, 2 + lead, 2
        policy, acting = KIT.learner(game, None).first().policy, np.ones(22, dtype=bool)
        states = KIT.shortcut(game, world).advance(0, 4, policy, acting, game.belief()).states
        return named(states)["players"]["x"][-1, 1:5].mean()

    assert depth(2) + 3 < depth(0) < depth(-2) - 3


@pytest.mark.parametrize("players", [1, 2, 7])
def test_small_sides_play_to_the_end(players):
    last = named(whole_match(game_of(players=players, duration=120.0)).states)[-1]
    assert (last["time"], last["players"]["present"].sum()) == (1200, 2 * players)
