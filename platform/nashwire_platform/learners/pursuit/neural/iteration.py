"""One round of fitted value iteration: draw trios, let them play, and fit the critic to their returns."""

import math

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints
from nashwire_games.pursuit.chase import TARGET, Chase
from nashwire_games.pursuit.critic_network import FEATURES, WEIGHTS
from nashwire_platform.learners.pursuit.neural.fitting import first_weights, fit

TRIOS, STEPS = 384, 12  # in a round's self-play
GOING_ON = 0.6  # the chance that an unfinished game goes on in the next round, so that stalemates get practice
BATCHES, BATCH = 32, 192
RATE, SETTLING = 1e-2, 100  # Adam's rate is RATE / (1 + rounds / SETTLING), and at least a twentieth of RATE
AVERAGED = 0.1  # the weights that are played are a running mean over about this share of the rounds so far


def untrained(chase: Chase, starts: Floats, rng: np.random.Generator) -> Arrays:
    """A critic that plays plain pursuit. Its length scale is the mean distance between the sides."""
    positions = starts[:, : chase.arena.dimensions]
    scale = np.linalg.norm(positions[: chase.fleet.pursuers, None] - positions[chase.fleet.pursuers :], axis=2).mean()
    critic = np.zeros((3, WEIGHTS))
    output = math.log(0.5) if chase.objective.kind == TARGET else 0.0
    critic[0] = first_weights(max(scale, 4.0 * chase.objective.capture_radius, 1e-6), output, rng)
    unfinished = np.full((TRIOS, 3, 1 + starts.shape[1]), -1.0)  # each one's seat, or -1, and its state
    return {"critic": critic, "played": critic[0].copy(), "rounds": np.array(0.0), "unfinished": unfinished}


def improve(chase: Chase, horizon: float, memory: Arrays, visited: Floats, rng: np.random.Generator) -> float:
    """Do one round on `memory`, around the joint states `visited` (count, agents, n). Gives the Bellman error."""
    from nashwire_platform.learners.pursuit.neural.rollouts import self_play

    critic, rounds = memory["critic"], int(memory["rounds"])
    scale = critic[0, 0]
    trios, states = _draw(chase, scale, visited, rng)
    going_on = (memory["unfinished"][:, 0, 0] >= 0) & (rng.random(TRIOS) < GOING_ON)
    trios[going_on], states[going_on] = memory["unfinished"][going_on, :, 0], memory["unfinished"][going_on, :, 1:]
    z, returns = self_play(chase, critic[0], horizon, trios, states, STEPS)
    memory["unfinished"] = np.where(np.isfinite(returns[:, -1:, None]), np.dstack([trios, states]), -1.0)
    usable = np.flatnonzero(np.isfinite(returns) & (np.abs(z).max(axis=(2, 3)) < 1e3))
    if not len(usable):
        return math.nan
    chosen = np.resize(rng.permutation(usable), (BATCHES, BATCH))
    z = z.reshape(-1, 2, FEATURES)[chosen]
    targets = np.maximum(np.log(np.maximum(returns.ravel()[chosen] / scale, 1e-30)), z[..., 0].min(axis=2) - 3.0)
    rate = RATE * max(1.0 / (1.0 + rounds / SETTLING), 0.05)
    critic, error = fit(critic, rounds * BATCHES, rate, z, targets)
    played = memory["played"] + (critic[0] - memory["played"]) / (1.0 + AVERAGED * min(rounds, 500))
    memory.update(critic=critic, played=played, rounds=np.array(rounds + 1.0))
    return error


def _draw(chase: Chase, scale: float, visited: Floats, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Trios (TRIOS, 3) and their states (TRIOS, 3, n): half near visited states, and half anywhere around them."""
    p, pursuers = chase.arena.dimensions, chase.fleet.pursuers
    first = rng.integers(pursuers, size=TRIOS)
    second = (first + rng.integers(1, max(pursuers, 2), TRIOS) * (rng.random(TRIOS) < 0.8)) % pursuers
    trios = np.stack([first, second, rng.integers(pursuers, visited.shape[1], TRIOS)], axis=1)
    states = visited[rng.integers(len(visited), size=(TRIOS, 1)), trios]
    anywhere = rng.random((TRIOS, 1, 1)) < 0.5
    offsets = states[:, :2, :p] - states[:, 2:, :p]
    near = np.linalg.norm(offsets, axis=2, keepdims=True)
    offsets += 0.2 * near * rng.normal(size=offsets.shape)
    # The ranges go down to the capture radius, since all values grow from there.
    least = max(chase.objective.capture_radius, 0.003 * scale)
    ranges = least * (2.0 * scale / least) ** rng.random((TRIOS, 1, 1)) ** 0.7
    ranges = ranges * np.exp(rng.normal(size=(TRIOS, 2, 1)) * rng.uniform(0.0, 0.6, (TRIOS, 1, 1)))
    directions = rng.normal(size=offsets.shape)
    directions *= np.maximum(ranges, 1.01 * least) / np.linalg.norm(directions, axis=2, keepdims=True)
    states[:, 2:, :p] += np.where(anywhere, 0.4, 0.1) * scale * rng.normal(size=(TRIOS, 1, p))
    states[:, :2, :p] = states[:, 2:, :p] + np.where(anywhere, directions, offsets)
    if states.shape[2] > 2:
        turning = np.array([vehicle.has_heading for vehicle in chase.fleet.vehicles])[trios]
        states[..., 2] += turning * np.where(anywhere[..., 0], 10.0, 0.4) * rng.normal(size=(TRIOS, 3))
    for centre, size, _ in chase.arena.obstacles:  # one that is drawn inside an obstacle is mirrored in its edge
        away = states[..., :2] - centre[:2]
        distance = np.linalg.norm(away, axis=2, keepdims=True) + 1e-9 * size
        states[..., :2] += 2.0 * away * np.maximum((size + chase.safety.margin) / distance - 1.0, 0.0)
    walls = np.asarray(chase.arena.bounds)
    states[..., : len(walls)] = np.clip(states[..., : len(walls)], -walls, walls)
    return trios, states
