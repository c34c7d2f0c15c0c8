"""Trains `neural` from nothing and prints the figures of docs/neural.md: neural.py known|cars|chauffeur [GRID.npz].

`chauffeur` needs the grid that sides/chauffeur.py writes under a Python that has hj-reachability.
"""

import math
import sys
import time

import numpy as np
from scipy.interpolate import RegularGridInterpolator

from nashwire.blas import one_thread
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.pursuit.control import critic
from nashwire_games.pursuit.control.policy import CRITIC_LAW, LINEAR_LAW
from nashwire_games.pursuit.control.situation import Situation
from nashwire_games.pursuit.vehicles.fleet import clip_control, integrate

NONE = {"learner.method": "none"}
CHAUFFEUR = {
    "game": "pursuit",
    "objective": "time",
    "dt": 0.02,
    "duration": 30,
    "capture_radius": 0.8,
    "scatter": {"position": 2.5},
    "dynamics": {"model": "dubins"},
    "pursuers": [{"max_speed": 2, "max_turn_rate": 2}],
    "evader": {"model": "simple", "max_speed": 1},
}


@one_thread()
def trained(scenario, keys, rounds):
    """The policy after episodes with at least this many rounds in all, each begun from the last, as in `train`."""
    game, policy, done, began = load_game(scenario, keys | {"learner.method": "neural"}), None, 0, time.process_time()
    while done < rounds:
        policy = Episode(game.reseeded(2**48 + done), policy, compiled=False).policy
        done = int(policy["memory.neural.critic.rounds"])
    print(f"{done} rounds in {time.process_time() - began:.1f} CPU-s", flush=True)
    return policy


def known():
    for name, key in ("pursuit-cutters", "capture_time"), ("pursuit-guards", "target_distance"):
        policy = trained(name, {"evader.play": "nash"}, 100)
        for label, keys, played in (
            ("exact", {"learner.method": "exact"}, None),
            ("plain pursuit", NONE, None),
            ("learned pursuers", NONE, policy),
            ("learned evader", {"learner.method": "exact", "evader.play": "nash", "evader.method": "none"}, policy),
        ):
            print(name, label, Episode(load_game(name, keys), played, compiled=False).result[key], flush=True)


def cars():
    for keys in {}, {"capture_radius": 0.25, "pursuers.1.max_turn_rate": 1.5}:
        policy, game = trained("pursuit-dubins", keys, 300), load_game("pursuit-dubins", keys | NONE)
        for laws in np.ndindex(2, 2):
            played = policy | {"law": np.repeat(np.where(laws, CRITIC_LAW, LINEAR_LAW), [3, 2]).astype(float)}
            results = [Episode(game.reseeded(seed), played, compiled=True).result for seed in range(40)]
            seconds = np.mean([result["ticks"] * game.dt for result in results])
            counts = {key: sum(result[key] for result in results) for key in ("captured", "collisions")}
            print(keys, "learned pursuers, learned evaders:", laws, f"{seconds:.2f} s", counts, flush=True)


def chauffeur(path, rounds="1500"):
    """Against the evader who climbs the grid's value, at the last time at which it is still above zero."""
    grid, game = np.load(path), load_game(CHAUFFEUR, NONE)
    axis, times = grid["axis"], grid["times"]
    values = RegularGridInterpolator(
        (axis, axis), np.moveaxis(grid["values"], 0, 2), bounds_error=False, fill_value=None
    )
    around = 0.5 * (axis[1] - axis[0]) * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
    weights, chase = trained(CHAUFFEUR, {}, int(rounds))["network"][0].tolist(), game.rules.chase

    def solved(offset):
        """The grid's time to capture and its evader's direction, for an offset in the car's frame."""
        here, east, west, north, south = values(offset + around)
        k = max(1, np.argmax(here <= 0)) - 1
        slope = np.array([east[k] - west[k], north[k] - south[k]])
        return times[k] + (times[1] - times[0]) * here[k] / (here[k] - here[k + 1]), slope / np.linalg.norm(slope)

    def played(start):
        car, evader = [0.0, 0.0, 0.0], [*start, 0.0]
        for tick in range(game.ticks):
            turn = np.array([[math.cos(car[2]), -math.sin(car[2])], [math.sin(car[2]), math.cos(car[2])]])
            offset, u = np.subtract(evader, car)[:2] @ turn, [0.0, 0.0]
            if np.linalg.norm(offset) <= chase.objective.capture_radius:
                return tick * game.dt
            critic.act(weights, chase, Situation([car, evader], [1, 1], [0.0, 0.0]), [1], 0, u)
            clip_control(chase.fleet, 0, u)
            integrate(chase.fleet, 0, car[:], u, [], game.dt, 1, car)
            evader[:2] = (evader[:2] + game.dt * turn @ solved(offset)[1]).tolist()
        return game.ticks * game.dt

    rng = np.random.default_rng(2)
    polar = rng.uniform(1, 4, 30) * np.exp(1j * rng.uniform(-math.pi, math.pi, 30))
    starts = np.column_stack([polar.real, polar.imag])
    theirs, ours = np.array([(solved(start)[0], played(start.tolist())) for start in starts]).T
    print(f"hj-reachability {theirs.mean():.3f} s, neural {ours.mean():.3f} s; ratios", np.sort(ours / theirs).round(2))


if __name__ == "__main__":
    {"known": known, "cars": cars, "chauffeur": chauffeur}[sys.argv[1]](*sys.argv[2:])
