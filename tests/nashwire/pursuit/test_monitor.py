"""The platform notices a pursuer whose reports do not fit, and accuses no honest one."""

import numpy as np
import pytest

from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from support import table
from support.pursuit import random_game

DRAG = table("drag")["dynamics"]["A"]
LINE = {"pursuers.1.count": 5, "graph.shape": "line", "graph.edges": [["pursuer-1", "evader"]]}


def play(*faults, scenario="pursuit", seed=1, **keys):
    return Episode(load_game(scenario, {"faults": list(faults)} | keys, seed=seed))


def verdicts(episode):
    return [(e.kind, e.agent, e.tick) for e in episode.coordinator.events if e.kind in ("accused", "cleared")]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["adp", "exact"])
@pytest.mark.parametrize("sigma", [0, 0.001])
@pytest.mark.parametrize(
    ("fault", "tick", "reason"),
    [
        ({"kind": "false_data", "bias": [3, 0, 0, 0]}, 40, "jumped by 3"),
        ({"kind": "bias", "bias": [0, 0.5, 0, 0], "at": 0.5}, 80, "jumped by 0.5"),
        ({"kind": "false_data", "bias": [0, 0, 0.2, 0]}, 40, "do not follow its velocities"),
        ({"kind": "stuck", "at": 0.1}, 80, "does not move as the others do"),
        ({"kind": "actuator", "gain": 0.0}, 80, "does not move as the others do"),
    ],
)
def test_a_pursuer_that_does_not_fit_is_accused_and_planned_without(fault, tick, reason, sigma, method):
    keys = {"noise.sensor": sigma, "learner.method": method, "duration": 1.0}
    episode = play(fault | {"agent": "pursuer-2"}, scenario=table("drag"), **keys)
    assert verdicts(episode) == [("accused", "pursuer-2", tick)]
    assert reason in next(event.detail for event in episode.coordinator.events if event.kind == "accused")
    assert episode.coordinator.decisions.metrics["pursuers"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("bias", [[3, 0, 0, 0], [0, 0, 1, 0]])
def test_a_pursuer_that_stops_lying_is_cleared(bias):
    episode = play({"kind": "false_data", "agent": "pursuer-1", "bias": bias, "at": 0.1, "until": 0.8}, duration=1.8)
    assert [verdict[:2] for verdict in verdicts(episode)] == [("accused", "pursuer-1"), ("cleared", "pursuer-1")]
    assert episode.coordinator.decisions.metrics["pursuers"] == 3


@pytest.mark.slow
@pytest.mark.parametrize("sigma", [0, 0.001])
@pytest.mark.parametrize("keys", [{}, {"pursuers.*.max_acceleration": 8}, {"dynamics.A": DRAG}])
@pytest.mark.parametrize("until", [None, 2])
def test_a_stuck_pursuer_is_cleared_only_once_it_is_free(until, keys, sigma):
    stuck = {"kind": "stuck", "agent": "pursuer-1", "at": 0.2} | ({"until": until} if until else {})
    keys = keys | {"capture_radius": 0, "duration": 8 if until else 40, "learner.method": "exact"}
    found = verdicts(play(stuck, **keys, **{"noise.sensor": sigma}))
    assert [verdict[:2] for verdict in found] == [("accused", "pursuer-1")] + [("cleared", "pursuer-1")] * bool(until)
    assert not until or found[1][2] > 100 * until


def lie(agent, at, **keys):
    return {"kind": "false_data", "agent": agent, "bias": [5, 0, 0, 0], "at": at} | keys


@pytest.mark.parametrize(
    ("lies", "expected"),
    [
        ([], []),
        ([lie("pursuer-1", 0.5), lie("pursuer-2", 1)], [("accused", "pursuer-1"), ("accused", "pursuer-2")]),
        ([lie("pursuer-1", 0.5), lie("pursuer-[23]", 1)], [("accused", "pursuer-1")]),
        ([lie("pursuer-1", 0.5, until=1)], [("accused", "pursuer-1"), ("cleared", "pursuer-1")]),
        ([lie("*", 0.5)], []),
    ],
)
def test_a_liar_stays_accused_for_as_long_as_it_lies(lies, expected):
    game = load_game("pursuit", {"faults": lies, "duration": 1.7, "noise.sensor": 0.001})
    assert [verdict[:2] for verdict in verdicts(Episode(game, compiled=False))] == expected


@pytest.mark.slow
def test_several_liars_in_a_large_team_are_all_found():
    stuck = {"kind": "stuck", "agent": "pursuer-1[1-5]"}
    lying = {"kind": "false_data", "agent": "pursuer-2[1-5]", "bias": [0, 2, 0, 0]}
    keys = {"pursuers.1.count": 60, "duration": 1, "capture_radius": 0, "noise.sensor": 0.001}
    accused = {agent for _, agent, _ in verdicts(play(stuck, lying, scenario="pursuit-scattered", **keys))}
    assert accused == {f"pursuer-{tens}{ones}" for tens in (1, 2) for ones in range(1, 6)}


@pytest.mark.slow
def test_the_evader_is_never_accused():
    assert not verdicts(play({"kind": "false_data", "agent": "evader", "bias": [1, 0, 1, 0]}, duration=1.3))


@pytest.mark.slow
@pytest.mark.parametrize("count", [10, pytest.param(100, marks=pytest.mark.long)])
def test_a_line_captures_though_one_of_five_lies(count):
    for seed in range(count):
        liar = f"pursuer-{seed % 5 + 1}"
        lie = {"kind": "false_data", "agent": liar, "bias": [10, -5, 0, 0]}
        episode = play(lie, scenario="pursuit-scattered", seed=seed, **LINE, **{"noise.sensor": 0.001})
        assert episode.result["captured"], seed
        assert {agent for _, agent, _ in verdicts(episode)} <= {liar}


def honest_game(seed):
    """Noise, and some of everything else that an honest agent's reports go through."""
    rng = np.random.default_rng(seed)
    keys = {"noise.sensor": rng.choice([0.001, 0.01, 0.05]), "duration": 4.0, "capture_radius": 0.0}
    faults = []
    scenario = [random_game(seed), table("unstable"), table("orbit"), *["pursuit-scattered"] * 5][rng.integers(8)]
    options = [{"noise.process": 0.2}, {"channel.quantum": 0.05}, {"channel.trigger": 0.1}, {"channel.period": 0.1}]
    options += [{"learner.method": "q"}, {"learner.interval": 0.05}, {"evader.play": "random"}]
    if scenario == "pursuit-scattered":
        options += [{"changes": [{"at": rng.uniform(0.1, 2), "A": DRAG}]}, {"bounds": [12.5, 12.5]}, {"dt": 0.05}]
        options += [{"pursuers.*.max_speed": 5, "pursuers.*.max_acceleration": 8}, {"pursuers.1.count": 12}]
    for option in options:
        keys |= option if rng.random() < 0.25 else {}
    for fault in (
        {"kind": "loss", "loss": 0.3, "burst": rng.choice([0, 0.3])},
        {"kind": "delay", "delay": 0.1, "jitter": 0.1},
        {"kind": "crash", "agent": "pursuer-1", "at": 0.5, "until": 1.7},
    ):
        faults += [fault] * (rng.random() < 0.25)
    if "channel.trigger" in keys:
        keys.pop("channel.period", None)
    plain = {key: value.item() if isinstance(value, np.generic) else value for key, value in keys.items()}
    return load_game(scenario, plain | {"faults": faults}, seed=seed)


@pytest.mark.slow
@pytest.mark.parametrize("count", [40, pytest.param(1000, marks=pytest.mark.long)])
def test_no_honest_agent_is_accused(count):
    found = {seed: verdicts(Episode(honest_game(seed), compiled=count > 100)) for seed in [*range(count), 684]}
    assert not {seed: accused for seed, accused in found.items() if accused}
