"""The estimates of delay, gain, lag and drift, against the faults that the scenario states."""

import random

import numpy as np
import pytest

from nashwire.loading import load_game
from nashwire.registry import build_learner
from nashwire.runtime.local import Episode, local_runner
from nashwire_platform.runtime.coordinator import Coordinator
from nashwire_schemas.scenario import Fault
from support import table
from support.chases import VEHICLES, cluttered

slow = pytest.mark.slow


def play(scenario, keys, seed=None):
    return Episode(load_game(scenario, {"capture_radius": 0.001} | keys, seed=seed), compiled=False)


def faults_of(agent, delay=0.0, gain=1.0, lag=0.0, **common):
    kinds = {"input_delay": {"delay": delay}, "actuator": {"gain": gain}, "lag": {"lag": lag}}
    return [{"agent": agent, "kind": kind} | amount | common for kind, amount in kinds.items()]


def assert_found(estimate, dt, delay, gain, lag):
    assert estimate["delay"] == pytest.approx(delay, abs=1.01 * dt)
    assert [estimate["gain"], estimate["lag"]] == pytest.approx([gain, lag], rel=0.05)
    assert [estimate["truth"][name] for name in ("delay", "gain", "lag")] == pytest.approx([delay, gain, lag])


@pytest.mark.parametrize(
    "name", ["paper", "duel", "drag", *(pytest.param(n, marks=slow) for n in ("unstable", "orbit"))]
)
def test_two_seconds_with_noise_show_a_linear_agents_loop_whatever_its_A(name):
    rng = random.Random(name)
    loop = rng.randint(2, 45) * 0.01, rng.uniform(0.5, 0.95), rng.uniform(0.05, 0.3)
    keys = {"duration": 2.01, "noise.sensor": 0.001, "faults": faults_of("pursuer-*", *loop)}
    estimates = play(table(name), keys).result["estimates"]
    assert_found(estimates["pursuer-1"], 0.01, *loop)
    assert not any(estimates["pursuer-1"]["drift"])


@pytest.mark.parametrize("model", [pytest.param(m, marks=[] if m == "unicycle" else slow) for m in VEHICLES])
def test_two_seconds_with_noise_show_a_vehicles_loop(model):
    keys = {"duration": 2.2, "noise.sensor": 0.001, "faults": faults_of("pursuer-1", 0.3, 0.7, 0.15)}
    assert_found(play(cluttered(4, [model], ["simple"]), keys).result["estimates"]["pursuer-1"], 0.02, 0.3, 0.7, 0.15)


def test_the_estimates_do_not_depend_on_the_unit_of_length():
    found = []
    for name, unit in ("drag", 1), ("km", 1e-3):
        faults = [*faults_of("pursuer-2", 0.1, 0.8), {"agent": "pursuer-1", "kind": "drift", "drift": [0, 0, unit, 0]}]
        keys = {"duration": 1.7, "noise.sensor": 0.001 * unit, "faults": faults, "capture_radius": 0}
        estimates = play(table(name), keys).result["estimates"]
        found.append(
            [estimates["pursuer-2"]["delay"], estimates["pursuer-2"]["gain"], estimates["pursuer-1"]["drift"][2] / unit]
        )
    assert found == [pytest.approx([0.1, 0.8, 1], rel=0.01)] * 2


def test_an_estimate_follows_a_fault_that_comes_and_goes():
    faults = [{"agent": "pursuer-1", "kind": "input_delay", "delay": 0.15, "at": 0.5, "until": 1.3}]
    events = play("pursuit", {"duration": 2, "faults": faults}).coordinator.events
    found = [(event.tick, event.agent, event.detail) for event in events if event.kind == "estimated"]
    assert found == [(80, "pursuer-1", "0.15 s late"), (160, "pursuer-1", "nominal")]


@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 40), marks=slow)], ids=["few", "more"])
def test_nothing_is_found_that_is_not_there(seeds):
    for seed in seeds:
        rng = random.Random(seed)
        keys = {
            "duration": 2.5,
            "dt": 0.02,
            "noise.sensor": rng.choice([0, 0.001, 0.03]),
            "noise.process": rng.choice([0, 0.1]),
        }
        keys["faults"] = rng.choice([[], [{"kind": "loss", "loss": 0.3}], [{"kind": "jitter", "jitter": 0.2}]])
        keys["channel.quantum"] = rng.choice([0, 0, 0.01])
        scenario = cluttered(seed, [rng.choice([*VEHICLES])], ["simple"]) if seed % 2 else "pursuit-scattered"
        if not seed % 2:
            keys["changes"] = [{"at": rng.uniform(0.1, 2), "A": table("drag")["dynamics"]["A"]}]
        assert [e for e in play(scenario, keys, seed).coordinator.events if e.kind == "estimated"] == [], seed


@slow
@pytest.mark.parametrize(
    ("loop", "keys", "other"),
    [
        ((0, 1, 2.0), {}, []),
        ((0.2, 2.0, 0), {"pursuers.1.max_acceleration": 5}, []),
        ((0.2, 1, 0), {"seed": 3}, [{"agent": "pursuer-1", "kind": "loss", "loss": 0.3, "burst": 0.2}]),
    ],
    ids=["a long lag", "a gain that the limit cuts", "bursts of loss"],
)
def test_an_awkward_loop_is_not_taken_for_another(loop, keys, other):
    episode = play("pursuit", keys | {"duration": 4.1, "faults": faults_of("pursuer-1", *loop) + other})
    assert_found(episode.result["estimates"]["pursuer-1"], 0.01, *loop)
    assert not any(episode.result["estimates"]["pursuer-1"]["drift"])


def test_an_agent_that_falls_silent_before_it_responds_is_given_no_delay():
    faults = [*faults_of("pursuer-*", 0.2), {"agent": "pursuer-3", "kind": "crash", "at": 0.1}]
    assert play("pursuit", {"duration": 0.9, "faults": faults}).result["estimates"]["pursuer-3"]["delay"] is None


def test_what_the_reports_have_not_shown_is_null():
    faults = [{"agent": "pursuer-1", "kind": "mute"}, {"agent": "pursuer-2", "kind": "stuck"}]
    faults += faults_of("evader", delay=0.2)  # under `none` it is never commanded
    estimates = play("pursuit", {"duration": 1, "learner.method": "none", "faults": faults}).result["estimates"]
    shown = {name: [one[key] for key in ("delay", "gain", "lag", "drift")] for name, one in estimates.items()}
    still = [0.0] * 4
    assert [*shown.values()] == [[None] * 4, [None, 0, None, still], [0, 1, 0, still], [None, None, None, still]]


def stepped(game, before_tick):
    coordinator = Coordinator(game, build_learner(game, None))
    runner = local_runner(coordinator, compiled=False)
    while coordinator.outcome is None:
        before_tick(coordinator)
        runner.step()
    rows = coordinator.layout.parts(coordinator.record.undrained())
    return coordinator.result(rows), rows


@pytest.mark.parametrize(
    "given", [{"kind": "input_delay", "delay": 0.3}, {"kind": "lag", "lag": 0.2}, {"kind": "stuck"}]
)
def test_a_fault_that_is_injected_acts_as_one_that_was_declared(given):
    keys, fault = {"duration": 1.3, "dt": 0.02}, given | {"agent": "pursuer-*", "at": 0.7}

    def inject(coordinator):
        if coordinator.tick == 35:
            coordinator.faults.inject(Fault(**fault), 35)

    injected, declared = stepped(load_game("pursuit", keys), inject)[1], play("pursuit", keys | {"faults": [fault]})
    assert np.array_equal(injected.actions, declared.trajectory.actions)


def test_answers_that_miss_their_tick_do_not_spoil_the_estimate_of_a_delay():
    game, rng = load_game("pursuit", {"duration": 2.5, "faults": faults_of("pursuer-*", 0.3)}), random.Random(1)

    def drop_some_answers(coordinator):
        if "receive" not in vars(coordinator):
            receive = coordinator.receive
            coordinator.receive = lambda seat, report: "stale" if rng.random() < 0.04 else receive(seat, report)

    result, rows = stepped(game, drop_some_answers)
    assert (rows.presence[1:] == 0).sum() > 20
    for name in "pursuer-1", "pursuer-2", "pursuer-3":
        assert_found(result["estimates"][name], 0.0, 0.3, 1, 0)
