"""The compiled tick against players that each get the frame as a message."""

import json

import numpy as np
import pytest

import nashwire
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_agents.soccer import model
from nashwire_games.soccer import rules
from nashwire_games.soccer.state import named
from support.soccer import Pitch, game_of, whole_match

LIMITED = {"left.vision": "limited", "right.vision": "limited"}
TROUBLE = [
    {"agent": "*-[1-6]", "kind": "delay", "delay": 0.1, "jitter": 0.2, "loss": 0.2, "at": 8},
    {"agent": ["left-1", "right-4"], "kind": "crash", "at": 5, "until": 12},
    {"agent": "left-3", "kind": "deaf", "at": 3, "until": 16},
]
BEHAVIOURS = """
import json
import nashwire

class Own(nashwire.Behaviour):
    def __init__(self, log=None):
        self.log = log

    def intercept(self, seen):
        return "dash", 100 * seen.rng.random(), seen.direction_to(seen.ball.x, seen.ball.y)

    def pass_ball(self, seen):
        return "kick", 60, seen.direction_to(52.5, 0)

class Watcher(Own):
    def act(self, seen):
        things = [seen.ball, seen.me, *seen.mates.values(), *seen.opponents.values()]
        with open(self.log, "a") as file:
            rows = [[thing.x, thing.y, thing.vx, thing.vy, thing.age] for thing in things]
            print(json.dumps([seen.tick, seen.skill, seen.builtin[0], rows]), file=file)

    intercept = pass_ball = act
"""


def scenario(folder, agent, kind, settings=""):
    (folder / "own.py").write_text(BEHAVIOURS)
    path = folder / "match.toml"
    path.write_text(f'game = "soccer"\n[[behaviours]]\nagent = "{agent}"\nuse = "own.py:{kind}"\n{settings}')
    return path


@pytest.mark.slow
@pytest.mark.parametrize("faults", [[], TROUBLE])
@pytest.mark.parametrize("keys", [{}, {"right.vision": "limited"}, {"players": 4} | LIMITED])
def test_it_plays_the_same_bits_as_separate_players(keys, faults):
    game = load_game("soccer-learning", keys | {"duration": 24, "learner.interval": 2, "faults": faults}, seed=5)
    compiled, separate = Episode(game), Episode(game, compiled=False)
    assert compiled.result == separate.result
    assert compiled.result["kicks"] > 3
    assert all(np.array_equal(array, separate.policy[name]) for name, array in compiled.policy.items())


@pytest.mark.slow
@pytest.mark.parametrize("keys", [{}, LIMITED | {"faults": TROUBLE}])
def test_a_behaviour_plays_the_same_bits_beside_it_as_in_a_process(keys, tmp_path):
    keys = keys | {"duration": 24, "players": 6}
    game = load_game(scenario(tmp_path, "left-*", "Own"), keys)
    compiled = Episode(game).result
    assert (compiled, compiled["errors"]) == (Episode(game, compiled=False).result, [])
    assert compiled["digest"] != Episode(load_game("soccer", keys)).result["digest"]


def watched(folder, agent, keys):
    log = folder / "log"
    run = Episode(load_game(scenario(folder, agent, "Watcher", f"settings.log = {json.dumps(str(log))}"), keys))
    return run.trajectory, [json.loads(line) for line in log.read_text().splitlines()]


@pytest.mark.slow
@pytest.mark.parametrize("delay", [0.3, 1.5])
@pytest.mark.parametrize("vision", [{}, LIMITED])
def test_a_behaviour_and_an_environment_have_one_observation_under_delay(vision, delay, tmp_path):
    fault = {"agent": "right-2", "kind": "delay", "delay": delay, "direction": "down", "at": 1}
    keys = vision | {"duration": 10, "players": 3, "faults": [fault]}
    run, log = watched(tmp_path, "right-2", keys)
    env = nashwire.parallel_env("soccer", control="right-2", set=keys)
    observations = [env.reset(seed=1)[0]]
    observations += [env.step({"right-2": actions[4, :6]})[0] for actions in run.actions[1:]]
    np.testing.assert_array_equal(env.state(), run.states[-1])
    for tick, _, _, things in log:
        seen = observations[tick]["right-2"]
        players = seen[30:].reshape(6, 8)
        np.testing.assert_array_equal([seen[25:30], *players[players[:, 7] > 0, :5]], np.float32(things))
    assert log[-1][3][1][4] == pytest.approx(delay)


@pytest.mark.slow
def test_a_skill_is_the_one_that_gave_the_command(tmp_path):
    given = {}
    for _, skill, command, _ in watched(tmp_path, "*", {"duration": 60})[1]:
        given.setdefault(skill, set()).add(command)
    assert set(model.SKILLS) >= set(given) >= {"position", "mark", "block", "keep_goal", "intercept", "restart"}
    assert (given["pass_ball"], given["tackle"]) == ({"kick"}, {"tackle"})
    assert "kick" not in given["intercept"] | given["position"] | given["restart"]


@pytest.mark.parametrize("vision", ["full", "limited"])
def test_a_saved_player_goes_on_as_it_would_have(vision):
    pitch = Pitch((10, 8, 0, 0), {10: (20, 0, 0), 9: (5, 0, 0)}, left={"vision": vision}).think(9, 10)
    pitch.step(cycles=25)
    first, view = pitch.minds[10], pitch.world.view(25, None)
    second = pitch.think(10).minds[10]
    second.load(first.save())
    assert (second.play(25, view, 0), second.save()) == (first.play(25, view, 0), first.save())


def test_a_trailing_team_pushes_up_late_and_a_leading_one_drops_back():
    def depth(lead):
        pitch = Pitch((0, 0, 0, 0), dict.fromkeys(range(5), (-50, 30, 0))).think(*range(5))
        pitch.state.mode, pitch.state.time, pitch.state["score"] = rules.BEFORE_KICK_OFF, 5800, (2 + lead, 2)
        pitch.step(cycles=4)
        return pitch.players["x"][1:5].mean()

    assert depth(2) + 3 < depth(0) < depth(-2) - 3


@pytest.mark.parametrize("players", [1, 2, 7])
def test_small_sides_play_to_the_end(players):
    last = named(whole_match(game_of(players=players, duration=120.0)).states)[-1]
    assert (last["time"], last["players"]["present"].sum()) == (1200, 2 * players)
