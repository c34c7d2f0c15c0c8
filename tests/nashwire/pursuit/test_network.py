"""Graphs, the channel and hidden faults, through public keys and behaviours, against known answers."""

import math

import numpy as np
import pytest

import nashwire
from nashwire.loading import load_game
from nashwire.registry import build_learner
from nashwire.runtime.local import Episode, local_runner
from nashwire_platform.runtime import graph, layers
from nashwire_platform.runtime.coordinator import Coordinator
from nashwire_schemas.scenario import Fault

BEHAVIOURS = """
import numpy as np
import nashwire

class Spring(nashwire.Behaviour):
    def act(self, observation):
        return -np.array([3.1623, 2.5149]) @ (observation.state - observation.evader).reshape(2, 2)

class Consensus(nashwire.Behaviour):
    def act(self, observation):
        return (observation.states - observation.state)[:-1][observation.team[:-1]].sum(axis=0)

class Watcher(nashwire.Behaviour):
    seen = []
    def act(self, observation):
        self.seen.append(observation)
        return observation.builtin

class Chatty(nashwire.Behaviour):
    def should_send(self, observation):
        return observation.tick % 7 == 6
"""
EXACT = {"learner.method": "exact"}
STILL = {"evader.play": "random", "evader.effort": 0, "learner.method": "none", "capture_radius": 0}
LINE = {"graph.shape": "line", "graph.edges": [["pursuer-1", "evader"]]}
FIVE = {"pursuers": [{"R": 0.1, "count": 5}]}


@pytest.fixture
def use(tmp_path):
    (tmp_path / "own.py").write_text(BEHAVIOURS)
    return lambda name, agent="pursuer-*": {"behaviours": [{"agent": agent, "use": f"{tmp_path}/own.py:{name}"}]}


def play(keys, scenario="pursuit", seed=1):
    episode = Episode(load_game(scenario, keys, seed=seed), compiled=True)
    episode.bodies = episode.coordinator.game.rules.bodies(episode.trajectory.states)
    return episode


def watch(use, agent, keys, scenario="pursuit", compiled=True):
    from nashwire.plugins.loader import resolve

    game = load_game(scenario, keys | use("Watcher", agent))
    seen = resolve("", "own:Watcher", nashwire.Behaviour).seen
    seen.clear()
    return seen, game.rules.bodies(Episode(game, compiled=compiled).trajectory.states)


def integrators(starts, **keys):
    pursuers = [{"state": [start], "R": 0.1} for start in starts]
    dynamics = {"dynamics": {"A": [[0]], "B": [[1]], "position": 1}, "Q": 1, "evader": {"state": [50], "R": 1}}
    return STILL | {"pursuers": pursuers} | dynamics | {"evader.play": "random", "evader.effort": 0} | keys


def growth(errors):
    third = len(errors) // 3
    return np.abs(errors[2 * third :]).max() / np.abs(errors[third : 2 * third]).max()


@pytest.mark.long
@pytest.mark.parametrize(("delay", "stable"), [(0.410, True), (0.418, False)])
def test_the_loop_stands_0_4139_s_of_input_delay(use, delay, stable):
    keys = {"dt": 0.002, "duration": 30, "faults": [{"agent": "pursuer-*", "kind": "input_delay", "delay": delay}]}
    bodies = play(STILL | use("Spring", "pursuer-1") | keys | {"pursuers": [{"state": [3, 1, 2, 0], "R": 0.1}]}).bodies
    assert (growth(bodies[:, 0, 0] - bodies[:, -1, 0]) < 1) == stable


@pytest.mark.long
@pytest.mark.parametrize("shape", ["line", "ring", "star"])
@pytest.mark.parametrize("share", [0.96, 1.04])
def test_consensus_is_stable_below_pi_over_twice_the_largest_eigenvalue(use, shape, share):
    largest = {"line": 2 + math.sqrt(2), "ring": 4, "star": 4}[shape]  # of the Laplacian on four nodes
    delay = {"agent": "pursuer-*", "kind": "input_delay", "delay": share * math.pi / (2 * largest)}
    keys = integrators([0, 3, 1, 7], dt=0.005, duration=18, faults=[delay], graph={"shape": shape, "relay": False})
    bodies = play(dict(sorted(keys.items())) | use("Consensus")).bodies
    assert (growth(bodies[:, 0, 0] - bodies[:, 1, 0]) < 1) == (share < 1)


@pytest.mark.long
def test_a_threshold_has_a_third_of_the_variance_of_a_period_at_the_same_rate(use):
    def variance_and_gap(channel):
        keys = integrators([0], dt=0.001, duration=60, channel=channel, noise={"process": 1.0})
        seen, bodies = watch(use, "pursuer-1", dict(sorted(keys.items())))
        ages = np.array([observation.evader_age for observation in seen])
        errors = np.array([observation.evader[0] for observation in seen]) - bodies[:-1, -1, 0]
        return np.mean(errors**2), 60 / np.count_nonzero(ages == 0)

    triggered, gap = variance_and_gap({"trigger": 0.3, "heartbeat": 60})
    periodic, same_gap = variance_and_gap({"period": gap})
    assert same_gap == pytest.approx(gap, rel=0.01)
    assert periodic / triggered == pytest.approx(3, rel=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("graph", [{"shape": "complete"}, {"range": 1e6}, {"range": 1e6, "relay": False}])
@pytest.mark.parametrize("channel", [{}, {"trigger": 0.05}])
def test_a_complete_graph_gives_the_run_with_no_graph(graph, channel):
    wifi = {"kind": "delay", "delay": 0.03, "jitter": 0.05, "loss": 0.2}
    crash = {"agent": "pursuer-2", "kind": "crash", "at": 0.5, "until": 1.2}
    keys = {"noise.sensor": 0.001, "faults": [wifi, crash], "channel": channel}
    assert play(keys | {"graph": graph}).result["digest"] == play(keys).result["digest"]


@pytest.mark.slow
@pytest.mark.parametrize("method", ["adp", "exact"])
@pytest.mark.parametrize("graph", [{"edges": [["pursuer-[12]", "evader"], ["pursuer-1", "pursuer-2"]]}, {"range": 40}])
def test_nothing_of_an_isolated_agent_reaches_the_others(method, graph):
    keys = {"graph": graph, "learner.method": method, "noise.sensor": 0.001, "duration": 2}
    one, other = (play(keys | {"pursuers.3.state": start}).bodies for start in ([200, 0, 9, 0], [-90, 500, 0, 3]))
    assert one[:, [0, 1, 3]].tobytes() == other[:, [0, 1, 3]].tobytes()
    assert not (one[:, 2] == other[:, 2]).all()


@pytest.mark.slow
@pytest.mark.parametrize(("relay", "hops"), [(True, [1, 0, 0, 2]), (False, [math.inf, 0, 0, math.inf])])
def test_a_state_ages_a_tick_for_each_relay(use, relay, hops):
    seen, bodies = watch(use, "pursuer-3", EXACT | LINE | {"graph.relay": relay, "duration": 0.2})
    assert seen[0].ages.tolist() == [math.inf, 0, 0, math.inf], "not even a start crosses a missing edge"
    assert not seen[0].states[[0, 3]].any()
    assert seen[10].ages == pytest.approx(0.01 * np.array(hops))
    assert seen[10].evader.tolist() == (bodies[8, 3].tolist() if relay else [0] * 4)


@pytest.mark.slow
def test_a_fault_strikes_one_edge_in_one_direction_and_a_graph_changes(use):
    slow = {"edge": ["evader", "pursuer-1"], "direction": "up", "kind": "delay", "delay": 0.05}
    keys = EXACT | {
        "faults": [slow],
        "graph.relay": False,
        "graph.changes": [{"at": 0.3, "edges": []}],
        "duration": 0.6,
    }
    seen = watch(use, "pursuer-1", keys)[0]
    assert seen[20].ages == pytest.approx([0, 0, 0, 0.05])
    assert seen[59].ages == pytest.approx([0, 0.3, 0.3, 0.3])
    assert seen[59].team.tolist() == [True, False, False, False]
    assert not watch(use, "evader", keys)[0][20].ages.any()


@pytest.mark.parametrize(
    ("keys", "hop"),
    [
        ({"channel.trace": [0.1]}, 0.1),
        ({"channel.trace": [0.004]}, 0.01),
        ({"faults": [{"kind": "delay", "delay": 0.05}]}, 0.1),
        ({"faults": [{"edge": ["*", "*"], "kind": "delay", "delay": 0.1}]}, 0.1),
    ],
)
def test_each_of_five_hops_takes_its_whole_delay(use, keys, hop):
    seen, _ = watch(use, "pursuer-5", EXACT | FIVE | LINE | keys | {"duration": 0.7}, "pursuit-scattered", False)
    assert seen[-1].evader_age == pytest.approx(5 * hop + 4 * 0.01)


@pytest.mark.parametrize("kind", ["crash", "mute"])
def test_nothing_leaves_the_queue_of_an_agent_that_is_crashed_or_mute(use, kind):
    keys = EXACT | {"channel.bandwidth": 640, "duration": 0.8, "faults": [{"agent": "evader", "kind": kind, "at": 0.2}]}
    seen, _ = watch(use, "pursuer-1", keys, compiled=False)
    assert seen[-1].evader_age == pytest.approx(0.79 - 0.03), "its third message was sent whole at 0.16 s"


def test_a_ring_with_a_delay_on_each_edge_needs_room_for_one_delay():
    ring = [[f"pursuer-{number + 1}", f"pursuer-{(number + 1) % 150 + 1}"] for number in range(150)]
    faults = [{"edge": edge, "kind": "delay", "delay": 0.1} for edge in ring]
    game = load_game(
        "pursuit-scattered", {"pursuers": [{"R": 0.1, "count": 150}], "graph.shape": "ring", "faults": faults}
    )
    coordinator = Coordinator(game, build_learner(game, None))
    assert sum(array.nbytes for array in layers.saved(coordinator.layers).values()) < 25e6
    with pytest.raises(nashwire.InputError, match="over 2 GiB"):
        coordinator.faults.inject(Fault(edge=("*", "*"), kind="delay", delay=30), 0)


def test_an_edge_that_is_cut_in_mid_run_leaves_its_ends_what_they_knew():
    game = load_game("pursuit", EXACT | {"duration": 0.5})
    runner = local_runner(coordinator := Coordinator(game, build_learner(game, None)), compiled=False)
    while coordinator.outcome is None:
        if coordinator.tick == 20:
            coordinator.faults.inject(Fault(edge=("evader", "*"), kind="partition"), 20)
        runner.step()
    _, ticks, _ = graph.belief_of(coordinator.layers.graph, 0, 49)
    assert ticks.tolist() == [49, 49, 49, 20]


def test_a_cut_link_to_the_platform_stops_policies_and_learning_but_not_states(use):
    cut = {"kind": "partition", "link": "platform"}
    episode = play({"faults": [cut], "duration": 1})
    assert episode.result["updates_accepted"] == 0
    assert {(agent.status, agent.policy) for agent in episode.coordinator.members.agents} == {("live", 0)}
    assert not watch(use, "pursuer-1", {"faults": [cut], "duration": 0.5})[0][-1].ages.any()


@pytest.mark.slow
@pytest.mark.parametrize("relay", [True, False])
def test_a_line_with_one_pursuer_that_senses_the_evader_captures_it(relay):
    keys = FIVE | LINE | {"graph.relay": relay}
    assert all(play(keys, "pursuit-scattered", seed).result["captured"] for seed in range(10))


@pytest.mark.slow
def test_a_trigger_saves_messages_and_a_quiet_agent_is_not_lost():
    full, sparse = play({}), play({"channel.trigger": 0.5})
    assert sparse.result["messages"] < 0.1 * 4 * sparse.result["ticks"]
    assert sparse.result["bytes"] == 32 * sparse.result["messages"]
    assert sparse.result["cost"] == pytest.approx(full.result["cost"], rel=0.01)
    assert sparse.result["game_value"] == pytest.approx(full.result["game_value"], rel=1e-4)
    assert [event.kind for event in sparse.coordinator.events] == ["started"]


@pytest.mark.slow
def test_an_agent_that_dies_is_lost_after_its_heartbeat():
    keys = {
        "channel.trigger": 9,
        "channel.heartbeat": 0.5,
        "faults": [{"agent": "pursuer-1", "kind": "crash", "at": 0.5}],
    }
    assert [event.tick for event in play(keys).coordinator.events if event.kind == "lost"] == [50 + 49 + 21]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["local", "lockstep"])
def test_a_behaviour_is_its_own_trigger(use, mode):
    keys = use("Chatty", "*") | {"duration": 0.7}
    assert nashwire.run("pursuit", mode=mode, set=keys | {"channel.heartbeat": 1})["messages"] == 4 * 10
    with pytest.raises(nashwire.InputError, match=r"channel\.heartbeat is missing"):
        nashwire.run("pursuit", mode=mode, set=keys)


@pytest.mark.slow
def test_quantised_states_lie_on_the_grid(use):
    seen, bodies = watch(use, "pursuer-1", {"channel.quantum": 0.25, "duration": 0.5})
    np.testing.assert_array_equal(seen[30].evader, np.rint(bodies[30, 3] * 4) / 4)


@pytest.mark.slow
@pytest.mark.parametrize(("queue", "oldest"), [(0, 0.07), (2, 0.15)])
def test_a_bandwidth_limits_the_rate_and_its_queue_adds_age(use, queue, oldest):
    keys = EXACT | {"channel.bandwidth": 800, "channel.queue": queue, "duration": 2, "capture_radius": 0}
    # A message takes 0.04 s. The first is ready at 0.01 s, so the fiftieth is still being sent at the end.
    assert play(keys).result["messages"] == 4 * 49
    assert max(each.evader_age for each in watch(use, "pursuer-1", keys)[0]) == pytest.approx(oldest)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "time,delay\n0,0.01\n0.02,\n0.03,0.03\n0.04,0\n",
        "\ufeffTime (ms); Delay (ms) ;Lost\r\n\r\n5000;10;no\r\n5020;0;YES\r\n5030;30;0\r\n5040;0;\r\n;;\r\n",
        "delay_ms\tnote\n10\ta\n10\nnan\n30\n0\n",
        "sep=,\nLab Wi-Fi,\ndelay_ms,note\n10\n#paused\n10\nnan\n30\n0\n",
    ],
)
def test_a_trace_gives_each_tick_its_delay_or_loss(use, tmp_path, text):
    (tmp_path / "wifi.csv").write_text(text, newline="")
    keys = {"channel.trace": str(tmp_path / "wifi.csv"), "duration": 0.2}
    assert load_game("pursuit", keys).scenario.channel.trace == pytest.approx([0.01, 0.01, -1, 0.03, 0])
    ages = [round(each.evader_age * 100) for each in watch(use, "pursuer-1", keys)[0]]
    assert ages[:11] == [0, 1, 1, 1, 2, 0, 1, 1, 1, 2, 0]


@pytest.mark.slow
def test_an_actuator_is_weak_or_stuck_and_the_record_has_what_was_applied():
    plain = play(EXACT).trajectory.actions[1:, 0]
    weak = play(EXACT | {"faults": [{"agent": "pursuer-1", "kind": "actuator", "gain": 0.7}]}).trajectory.actions[1:, 0]
    np.testing.assert_array_equal(weak[0], 0.7 * plain[0])
    stuck = play(EXACT | {"faults": [{"agent": "pursuer-1", "kind": "stuck", "at": 0.1, "until": 0.3}]})
    assert (stuck.trajectory.actions[11:31, 0] == plain[9]).all()


@pytest.mark.slow
def test_a_bias_misleads_the_agent_itself_and_false_data_only_the_others(use):
    for kind, own in ("bias", 0.5), ("false_data", 0):
        keys = EXACT | {"faults": [{"agent": "pursuer-1", "kind": kind, "bias": [0.5, 0, 0, 0]}], "duration": 0.1}
        seen, bodies = watch(use, "pursuer-1", keys)
        assert seen[5].state[0] - bodies[5, 0, 0] == pytest.approx(own)
        assert seen[5].states[0, 0] - bodies[5, 0, 0] == pytest.approx(0.5)


def test_denial_of_service_comes_in_periods(use):
    dos = {"agent": "evader", "kind": "dos", "period": 0.1, "duty": 0.3, "at": 0.1}
    ages = [round(each.evader_age * 100) for each in watch(use, "pursuer-1", {"faults": [dos], "duration": 0.3})[0]]
    assert ages[10:] == [0, 1, 2, 3, 0, 0, 0, 0, 0, 0] * 2


@pytest.mark.slow
def test_a_run_with_all_of_it_is_the_same_in_lockstep_and_replays():
    faults = [
        {"agent": "pursuer-2", "kind": "input_delay", "delay": 0.05},
        {"agent": "pursuer-3", "kind": "bias", "bias": [0, 0, 0.05, 0], "at": 0.3},
        {"edge": ["pursuer-1", "pursuer-2"], "kind": "loss", "loss": 0.3},
        {"agent": "evader", "kind": "dos", "period": 0.5, "duty": 0.2},
    ]
    keys = LINE | {"faults": faults, "channel.trigger": 0.1, "noise.sensor": 0.001, "duration": 2}
    local, lockstep = (nashwire.run("pursuit", mode=mode, set=keys) for mode in ("local", "lockstep"))
    assert [local[key] for key in ("digest", "messages", "bytes")] == [
        lockstep[key] for key in ("digest", "messages", "bytes")
    ]
    assert nashwire.replay(lockstep["run_id"])["matches"]


@pytest.mark.parametrize(
    ("scenario", "keys", "message"),
    [
        ("soccer", {"graph.shape": "ring"}, "pass on no states"),
        ("soccer", {"faults": [{"kind": "actuator", "gain": 0.5}]}, "body of their own"),
        ("pursuit", {"graph.edges": [["pursuer-1", "hunter"]]}, "no agent is called 'hunter'"),
        ("pursuit", {"graph.changes": [{"at": 1, "edges": [["*", "*"]] * 2501}]}, "more than 5,000 patterns"),
        ("pursuit", {"graph.relay": False}, "nothing is relayed"),
        ("pursuit", {"channel": {"period": 0.5, "heartbeat": 0.2}}, "more often than period allows"),
        ("pursuit", {"channel.queue": 3}, "Add a bandwidth"),
        ("pursuit", {"faults": [{"kind": "bias", "bias": [1]}]}, "Give 4"),
        ("pursuit", {"faults": [{"kind": "dos"}]}, "needs its amount"),
        ("pursuit", {"faults": [{"kind": "crash", "edge": ["evader", "*"]}]}, "has no edge"),
        ("pursuit", {"faults": [{"kind": "stuck"}], "external": "evader"}, "real body"),
    ],
)
def test_keys_that_could_have_no_effect_are_refused(scenario, keys, message):
    with pytest.raises(nashwire.InputError, match=message):
        load_game(scenario, keys)
