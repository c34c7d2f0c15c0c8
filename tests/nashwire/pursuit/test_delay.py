"""Learning and playing through input delay, lag, weak actuators and drift, against exact answers."""

import math

import numpy as np
import pytest
from scipy.linalg import solve_continuous_are

import nashwire
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from support import NASH_VALUES, PURSUIT, table
from support.chases import CHASES, cluttered

LOOPS = PURSUIT.parent / "loops"
LEAST_COSTS = {"late-team": 30.9626, "late-duel": 62.3704}
A, B, Q = np.eye(4, k=2), np.eye(4, 2, k=-2), np.diag([1.0, 1, 0, 0])
COARSE = {"dt": 0.025, "capture_radius": 0}


def fault(kind, agent="pursuer-*", **keys):
    return {"agent": agent, "kind": kind, **keys}


def play(scenario, keys=None, policy=None, *, seed=None, compiled=False):
    return Episode(load_game(scenario, keys or {}, seed=seed), policy, compiled=compiled)


def bodies(episode):
    return episode.coordinator.game.rules.bodies(episode.trajectory.states)


def told(episode, kind):
    return [event for event in episode.coordinator.events if event.kind == kind]


def value_with_gains(gains):
    """Of the published game, by SciPy on the stacked offsets."""
    starts = load_game("pursuit").starts
    inputs = np.hstack([np.kron(np.diag(gains), B), -np.tile(B, (3, 1))])
    P = solve_continuous_are(
        np.kron(np.eye(3), A), inputs, np.kron(np.eye(3), Q) / 3, np.diag([0.1 / 3] * 6 + [-1] * 2)
    )
    offsets = (starts[:3] - starts[3]).ravel()
    return offsets @ P @ offsets / 2


# The faults


def test_a_lagging_actuator_follows_a_step_as_the_differential_equation_does():
    script = {"evader.play": "scripted", "evader.script": [{"at": 0, "control": [2, 0]}], "learner.method": "none"}
    episode = play(table("duel"), script | {"duration": 1, "faults": [fault("lag", "evader", lag=0.3)]})
    time, gained = np.arange(101) * 0.01, bodies(episode)[:, 1, 2] - bodies(episode)[0, 1, 2]
    assert gained == pytest.approx(2 * (time - 0.3 * (1 - np.exp(-time / 0.3))), abs=1e-12)


def test_a_drift_is_added_to_the_rate_and_is_in_the_cost_and_the_replay():
    keys = {"pursuers": [{"state": [0, 0, 0, 0], "R": 1}], "evader.state": [0, 0, 0, 0], "capture_radius": 0}
    keys |= {"dt": 0.1, "duration": 2, "learner.method": "none", "evader.R": 0.5}  # no saddle point, so no last value
    drift = [fault("drift", "evader", drift=[1, 0, 0, 2]), fault("stuck")]
    result = nashwire.run(PURSUIT / "duel.toml", mode="local", set=keys | {"faults": drift})
    assert nashwire.load(result).states[-1, -1] == pytest.approx([2, 4, 0, 4])
    assert result["cost"] == pytest.approx((2**3 / 3 + 2**5 / 5) / 2, rel=2e-3)  # of x = t and y = t²
    assert (nashwire.replay(result)["matches"], nashwire.replay(result)["checked"]) == (True, "ticks")


@pytest.mark.parametrize(
    ("scenario", "given", "reason"),
    [
        ("pursuit", {"kind": "lag"}, "needs its amount"),
        ("pursuit", {"kind": "drift", "drift": [1, 0]}, "faults.drift has 2 entries. Give 4"),
        ("pursuit", {"kind": "actuator", "gain": 1, "lag": 0.1}, "takes no lag"),
        ("soccer", {"kind": "lag", "lag": 0.1}, "move and sense a body"),
        (cluttered(1, ["simple"], ["dubins"]), {"kind": "drift", "drift": [0, 0, 1]}, "pursuer-1 has 2 states"),
    ],
)
def test_a_lag_or_drift_that_cannot_be_is_refused(scenario, given, reason):
    with pytest.raises(nashwire.InputError, match=reason):
        play(scenario, {"faults": [given]})


# Learning


@pytest.mark.parametrize("name", [pytest.param("late-team", marks=pytest.mark.slow), "late-duel"])
def test_the_default_learner_comes_near_the_least_cost_and_nearer_in_the_next_episode(name):
    first = play(LOOPS / f"{name}.toml", {"duration": 5})
    second = play(LOOPS / f"{name}.toml", {"duration": 5}, first.policy)
    assert LEAST_COSTS[name] < second.result["cost"] < 1.03 * LEAST_COSTS[name]
    assert second.result["cost"] < first.result["cost"] < 1.1 * LEAST_COSTS[name]


@pytest.mark.parametrize("method", ["adp", "q", "sysid"])
def test_each_learner_finds_the_value_through_delay_lag_drift_and_a_slow_link(method):
    faults = [fault("input_delay", delay=0.2), fault("lag", lag=0.1), fault("delay", delay=0.05)]
    faults.append(fault("drift", "pursuer-2", drift=[0, 0, 0.5, -0.2]))
    result = play("pursuit", COARSE | {"duration": 2.5, "learner.method": method, "faults": faults}).result
    assert result["game_value"] == pytest.approx(NASH_VALUES["paper"], rel=1e-4)


@pytest.mark.parametrize(
    ("method", "gains"), [("adp", [0.6] * 3), ("q", [0.6] * 3), ("sysid", [1, 0.5, 0.8]), ("adp", [1, -0.5, 1])]
)
def test_each_learner_finds_the_value_of_the_game_with_weak_actuators(method, gains):
    faults = [fault("actuator", f"pursuer-{seat + 1}", gain=gain) for seat, gain in enumerate(gains)]
    result = play("pursuit", {"duration": 1, "learner.method": method, "faults": faults}).result
    assert result["game_value"] == pytest.approx(value_with_gains(gains), rel=1e-6)
    assert result["exploitability"] < 2e-3


@pytest.mark.parametrize("keys", [{"learner.compensate": False}, {"evader.R": 0.15}], ids=["uncompensated", "agile"])
def test_a_fit_that_would_make_the_real_loop_unstable_is_rejected(keys):
    keys = COARSE | {"duration": 6, "faults": [fault("input_delay", delay=0.45)]} | keys
    episode, exact = play("pursuit", keys), play("pursuit", keys | {"learner.method": "exact"})
    assert "unstable" in episode.coordinator.decisions.history[-2][0].note
    assert episode.result["cost"] < 100 < 300 < exact.result["control_effort"]


def test_a_steady_drift_leaves_no_offset():
    keys = COARSE | {"duration": 8, "evader.play": "scripted", "evader.script": [{"at": 0, "control": [0, 0]}]}
    keys["faults"] = [fault("drift", drift=[0.3, 0, 0.5, -0.4])]
    ends = [bodies(play(table("duel"), keys | {"learner.compensate": on}))[-1, :, :2] for on in (True, False)]
    assert math.dist(*ends[0]) < 0.01 < 0.2 < math.dist(*ends[1])


def test_an_update_that_changes_nothing_is_not_counted():
    episode = play("pursuit", {"duration": 2})
    policies = [
        policy for decision, policy in episode.coordinator.decisions.history[:-1] if decision.version is not None
    ]
    assert episode.result["updates_accepted"] == len({policy["own"].tobytes() for policy in policies}) - 1 == 1


@pytest.mark.parametrize("seeds", [pytest.param(3, marks=pytest.mark.slow), pytest.param(200, marks=pytest.mark.long)])
def test_no_learner_diverges_at_any_delay_up_to_450_ms(seeds):
    for method in "adp", "q":
        for noise in 0, 0.001:
            for delay in 0.05, 0.15, 0.3, 0.45:
                keys = {"learner.method": method, "noise.sensor": noise, "faults": [fault("input_delay", delay=delay)]}
                outcomes = {
                    play("pursuit-scattered", keys, seed=s, compiled=True).result["outcome"] for s in range(seeds)
                }
                assert outcomes == {"captured"}, keys


def test_a_short_interval_accepts_no_fit_before_the_delay_is_known():
    keys = {"learner.interval": 0.05, "duration": 1.5}
    episode, none = (
        play(LOOPS / "late-team.toml", keys),
        play(LOOPS / "late-team.toml", keys | {"learner.method": "none"}),
    )
    assert episode.result["cost"] < 1.02 * none.result["cost"]


# What users' classes are told


class Listener(nashwire.Behaviour):
    seen = []  # noqa: RUF012

    def act(self, observation):
        self.seen.append(observation)
        return observation.builtin


@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_behaviour_is_told_its_estimate_and_the_state_that_it_will_really_have(compiled):
    Listener.seen.clear()
    faults = [fault("input_delay", delay=0.25), fault("actuator", gain=0.8), fault("drift", drift=[0, 0, 0.3, 0])]
    keys = COARSE | {"duration": 2, "faults": faults, "behaviours": [{"agent": "pursuer-1", "use": Listener}]}
    states, seen = bodies(play("pursuit", keys, compiled=compiled))[:, 0], Listener.seen[60]
    assert [*seen.estimate[:3], *seen.estimate.drift] == pytest.approx([0.25, 0.8, 0, 0, 0, 0.3, 0], abs=1e-6)
    assert (seen.horizon, seen.evader_age) == (0.25, 0)
    assert (seen.state, seen.predicted) == (pytest.approx(states[60]), pytest.approx(states[70], abs=1e-5))


class Recorder(nashwire.Learner):
    lessons = []  # noqa: RUF012

    def update(self, lesson):
        self.lessons.append(lesson)


def test_a_learner_is_told_the_estimates_and_the_controls_that_really_acted():
    Recorder.lessons.clear()
    faults = [fault("input_delay", "pursuer-2", delay=0.1), fault("lag", "pursuer-2", lag=0.2)]
    episode = play("pursuit", {"duration": 1.3, "faults": faults, "learner.use": Recorder})
    lesson = Recorder.lessons[2]
    assert lesson.estimates["delay"] == pytest.approx([0, 0.1, 0, 0])
    assert lesson.applied == pytest.approx(episode.trajectory.actions[lesson.ticks + 1, lesson.seats], abs=2e-3)
    assert np.abs(lesson.applied - lesson.actions).max() > 1


class Echo(nashwire.Learner):
    def update(self, lesson):
        return dict(lesson.policy)


def test_a_learner_that_sends_its_policy_back_does_not_freeze_the_estimates():
    keys = {"duration": 1.7, "faults": [fault("input_delay", delay=0.2, until=0.7)], "learner.use": Echo}
    policies = [policy for _, policy in play("pursuit", keys).coordinator.decisions.history if policy]
    assert "loop.delay" in policies[1]
    assert "loop.delay" not in policies[-1]


@pytest.mark.slow
def test_a_liar_is_accused_although_its_jump_may_be_lost():
    for seed in range(1, 11):
        faults = [fault("false_data", "pursuer-1", bias=[0, 0, 1, 0], at=1), fault("loss", "pursuer-1", loss=0.3)]
        episode = play("pursuit", {"duration": 1.7, "faults": faults}, seed=seed)
        assert ([event.agent for event in told(episode, "accused")], told(episode, "estimated")) == (["pursuer-1"], [])


# The detector, the safety filter and the assignment


@pytest.mark.parametrize(
    ("given", "is_accused"),
    [
        (fault("input_delay", "pursuer-2", delay=0.02), False),
        (fault("input_delay", "pursuer-2", delay=0.3, at=0.55), False),
        (fault("actuator", "pursuer-2", gain=0.4), False),
        (fault("lag", "pursuer-2", lag=0.3), False),
        (fault("drift", "pursuer-2", drift=[0.5, 0, 0, 0], at=0.5), False),
        (fault("false_data", "pursuer-2", bias=[0, 0, -0.5, 0], at=0.5), True),  # its positions say the same as those
        (fault("stuck", "pursuer-2", at=0.5), True),
    ],
)
def test_the_detector_tells_a_late_or_weak_agent_from_a_liar(given, is_accused):
    episode = play("pursuit", {"duration": 2, "noise.sensor": 0.001, "faults": [given]})
    assert [event.agent for event in told(episode, "accused")] == ["pursuer-2"] * is_accused


@pytest.mark.parametrize(
    ("model", "state", "control", "given"),
    [
        ("simple", [2, 0], [2, 0], fault("input_delay", "evader", delay=0.6)),
        ("unicycle", [2, 0, 0], [2, 0], fault("lag", "evader", lag=0.6)),
        ("simple", [0, 0], [1, 0], fault("drift", "evader", drift=[0.8, 0])),
        ("dubins", [-2, 0, 0], [0.1], fault("actuator", "evader", gain=0.4)),
    ],
)
def test_the_safety_filter_allows_for_the_estimates(model, state, control, given):
    evader = {
        "model": model,
        "state": state,
        "max_speed": 2,
        "play": "scripted",
        "script": [{"at": 0, "control": control}],
    }
    keys = {"dt": 0.05, "duration": 5, "obstacles": [{"centre": [5, 0.1], "radius": 2}], "pursuers.1.state": [-50, 0]}
    keys |= {"evader": evader, "faults": [given]}
    results = [play(CHASES / "straight.toml", keys | {"learner.compensate": on}).result for on in (True, False)]
    assert [result["collisions"] > 0 for result in results] == [False, True]


def test_a_pursuer_that_is_found_to_be_weak_is_given_the_slower_evader():
    def runner(y, speed):
        return {"state": [8, y], "max_speed": speed, "play": "scripted", "script": [{"at": 0, "control": [speed, 0]}]}

    scenario = {"game": "pursuit", "objective": "time", "dt": 0.05, "duration": 1.5, "dynamics": {"model": "simple"}}
    scenario["pursuers"] = [{"state": [0, 2], "max_speed": 3}, {"state": [0, -2], "max_speed": 3}]
    scenario["evaders"] = [runner(2, 1.4), runner(-2, 0.1)]
    episode = play(scenario, {"faults": [fault("actuator", "pursuer-1", gain=0.5)]})
    assert episode.result["assignment"]["pursuer-1"] == "evader-1"
    assert {event.agent: event.detail for event in told(episode, "assigned") if event.tick}[
        "pursuer-1"
    ] == "to evader-2"
