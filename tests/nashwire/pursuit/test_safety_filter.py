"""The safety filter in whole runs: around the built-in play, a behaviour, hardware and an environment's caller."""

import numpy as np
import pytest

import nashwire as library
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from support.chases import CHASES, VEHICLES, cluttered

DELAYS = [{"kind": "delay", "delay": 0.1}, {"kind": "input_delay", "delay": 0.1}]


def play(scenario, keys=None, *, compiled=False, seed=None):
    return Episode(load_game(scenario, keys or {}, seed=seed), compiled=compiled)


@pytest.mark.parametrize("model", ["simple", "unicycle", "dubins", "quadrotor"])
def test_the_filter_keeps_a_vehicle_that_drives_at_an_obstacle_clear_of_it(model):
    state, control = {
        "simple": ([0, 0], [1, 0]),
        "unicycle": ([0, 0, 0], [1, 0]),
        "dubins": ([0, 0, 0], [0]),
        "quadrotor": ([0] * 8, [0, 0.3, 0]),
    }[model]
    script = [{"at": 0, "control": control}]
    keys = {
        "dt": 0.05,
        "duration": 5,
        "obstacles": [{"centre": [4, 0.1], "radius": 1}],
        "pursuers.1.state": [-50, 0],
        "evader": {"model": model, "state": state, "max_speed": 1, "radius": 0.2, "play": "scripted", "script": script},
    }

    def least_gap(episode):
        places = episode.coordinator.game.rules.bodies(episode.trajectory.states)[:, 1, :2]
        return np.linalg.norm(places - [4, 0.1], axis=1).min() - 1.2

    filtered, bare = (play(CHASES / "straight.toml", keys | {"safety.filter": on}) for on in (True, False))
    assert least_gap(bare) < 0 < 0.09 < least_gap(filtered) < 1
    assert (filtered.result["collisions"], bare.result["collisions"]) == (0, 1)


def test_the_default_rate_of_the_filter_fits_a_long_tick_and_is_stored_as_played():
    table = load_game("pursuit-teams", {"dt": 0.5}).scenario.as_table()
    assert table["safety"]["rate"] == 1
    assert load_game(table).rules.chase.safety.rate == 1


def collisions(seeds, keys):
    """In a cluttered game for each seed. It has one model, or a mix of all."""
    models, total = [model for model in VEHICLES if model != "own"], 0
    for seed in seeds:
        fleet = [*np.random.default_rng(seed).choice(models, 5)] if seed % 7 == 6 else [models[seed % 7]] * 5
        total += play(cluttered(seed, fleet[:3], fleet[3:], 0.2 * (seed // 7 % 3 > 0)), keys, compiled=True).result[
            "collisions"
        ]
    return total


@pytest.mark.slow
@pytest.mark.parametrize("faults", [pytest.param([], marks=pytest.mark.long), DELAYS], ids=["prompt", "delayed"])
def test_the_filter_prevents_every_collision(faults):
    assert collisions(range(1000), {"faults": faults}) == 0


@pytest.mark.slow
def test_without_the_filter_the_same_games_have_collisions():
    assert collisions(range(30), {"safety.filter": False}) > 10


RAMMING = """
import nashwire

class Ram(nashwire.Behaviour):
    def act(self, seen):
        return 9 * (seen.obstacles[0, :2] - seen.state)
"""
WALLED = {"obstacles": [{"centre": [4, 0], "radius": 1}], "duration": 6}


@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_filter_wraps_a_behaviour(tmp_path, compiled):
    (tmp_path / "ram.py").write_text(RAMMING)
    keys = WALLED | {"behaviours": [{"agent": "pursuer-1", "use": library.register(f"{tmp_path}/ram.py:Ram")}]}
    episode = play(CHASES / "straight.toml", keys, compiled=compiled)
    assert episode.result["collisions"] == 0
    assert episode.trajectory.states[-1, :2] == pytest.approx([4 - 1 - 0.1, 0], abs=1e-3)
    assert play(CHASES / "straight.toml", keys | {"safety.filter": False}, compiled=compiled).result["collisions"] == 1


def test_the_filter_wraps_hardware_of_a_shorter_state_than_others():
    from nashwire.registry import kit
    from nashwire_agents.hardware import Deadman, Driven, Hardware

    class Robot(Hardware):
        position = np.zeros(2)

        def read(self):
            return self.position

        def apply(self, control):
            self.position = self.position + 0.01 * np.array(control)

        def stop(self):
            pass

    class Ram(library.Behaviour):
        def act(self, seen):
            return [2, 0]

    game = load_game(CHASES / "straight.toml", WALLED | {"evader.model": "dubins", "evader.state": [6, 8, 0]})
    robot, world = Robot(), game.world()
    player = Driven(kit("pursuit").hosted(game.briefing(0), Ram()), Deadman(robot), game.dt)
    player.adopt(game.share(game.policies.first_policy(), 0))
    player.set_plant(game.bodies.plant(0, 0))
    player.take_up(world.body(0))
    for tick in range(600):
        player.play(tick, world.view(tick, game.belief()), 0)
    assert robot.position == pytest.approx([2.9, 0], abs=1e-3)


@pytest.mark.slow
def test_the_filter_wraps_an_environments_caller():
    env = library.parallel_env(CHASES / "straight.toml", control="pursuers", set=WALLED)
    env.reset(seed=1)
    for _ in range(590):
        seen, rewards, *_ = env.step({"pursuer-1": np.array([2.0, 0.0])})
    assert seen["pursuer-1"][1:3] == pytest.approx([2.9, 0], abs=1e-3)
    assert rewards["pursuer-1"] == pytest.approx(-0.01)
