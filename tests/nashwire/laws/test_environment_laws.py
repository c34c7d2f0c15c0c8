"""An environment plays the run that the same policy plays as an agent, and pays the run's cost."""

import numpy as np
import pytest

import nashwire
from support.mixes import chase, linear_game, mix, play
from support.pursuit import Stacked
from support.second_referee import chase_terminal_cost

pytestmark = pytest.mark.slow


def weave(seat, tick):
    return np.array([np.sin(0.3 * tick + seat), 0.5 + np.cos(0.2 * tick)])


class Weaver(nashwire.Behaviour):
    def act(self, observation):
        return weave(observation.seat, observation.tick)[: len(observation.builtin)]


@pytest.mark.parametrize("game", [linear_game, pytest.param(chase, marks=pytest.mark.long)])
def test_an_environment_gives_the_trajectory_and_the_cost_of_the_run(game):
    for seed in range(25):
        scenario = mix(seed, [game], chance=True) | {"learner": {"method": "exact" if game is linear_game else "none"}}
        scenario["faults"] += [{"kind": "delay", "delay": 0.15}, {"agent": "pursuer-1", "kind": "stuck", "at": 1.8}]
        scenario["channel"] |= {"quantum": 0.01}  # with the last fault, this lets all share one compiled tick
        run = play(scenario | {"behaviours": [{"agent": "pursuer-*", "use": Weaver}]})
        env = nashwire.parallel_env(scenario, control="pursuers", learning=game is linear_game)
        env.reset(seed=seed)
        states, paid = [env.state()], 0.0
        while env.agents:
            sizes = {agent: env.action_space(agent).shape[0] for agent in env.agents}
            actions = {agent: weave(run.agents.index(agent), len(states) - 1)[:size] for agent, size in sizes.items()}
            paid -= env.step(actions)[1]["pursuer-1"]
            states.append(env.state())
        bodies = np.array(states)[:, : run.bodies[0].size].reshape(-1, *run.bodies.shape[1:])
        np.testing.assert_array_equal(bodies, run.bodies, str(seed))
        if game is linear_game:
            paid += Stacked(scenario).value((bodies[-1, :-1] - bodies[-1, -1]).ravel())
        elif scenario["objective"] == "quadratic":
            paid += chase_terminal_cost(scenario, run)
        assert paid == pytest.approx(run.result["cost"]), seed
