"""One scenario and one seed give one run: compiled or by messages, and however often it is cut and resumed."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.json import decode, encode

import nashwire
from nashwire import NashwireError
from nashwire.loading import load_game
from nashwire.registry import build_learner
from nashwire.runtime.local import Episode, local_runner
from nashwire_platform.runtime.coordinator import Coordinator
from nashwire_platform.store.arrays import pack, unpack
from nashwire_schemas.scenario import Fault
from support import ROOT, table
from support.chases import VEHICLES, cluttered
from support.faults import attacks, faults, networks
from support.mixes import chase, mix
from support.pursuit import random_game

METHODS = ["adp", "q", "sysid", "paper", "exact", "none"]
VISIONS = st.sampled_from(["full", "limited"])
_OTHER_CHASES = [
    ("pursuit-cutters", {"learner.method": "exact"}),
    ("pursuit-guards", {"learner.method": "exact"}),
    ("pursuit-pairs", {"capture_radius": 4}),
    ("pursuit-quadrotors", {}),
    ("pursuit", {"obstacles": [{"centre": [5, 4], "radius": 1}], "pursuers.*.max_control": [4, [-3, 9]]}),
]


@st.composite
def pursuits(draw):
    keys = {
        "duration": 1.6,
        "noise.sensor": draw(st.sampled_from([0, 0.002])),
        "noise.process": draw(st.sampled_from([0, 0.05])),
        "learner.lag": draw(st.sampled_from([0, 1, 7, 45])),
        "faults": draw(st.lists(faults(["pursuer-1", "evader", "pursuer-*"], 0.01, 90), max_size=4)),
    }
    if draw(st.booleans()):
        return load_game(random_game(draw(st.integers(0, 10_000))), keys)
    keys["learner.method"] = draw(st.sampled_from(METHODS))
    keys["evader.play"] = draw(st.sampled_from(["nash", "fleeing", "random"]))
    if keys["evader.play"] == "nash":
        keys |= draw(st.sampled_from([{}, {"evader.play": "optimal"}, {"evader.method": "q"}]))
    if draw(st.integers(0, 3)):
        agents = ["pursuer-1", "pursuer-2", "pursuer-3", "evader"]
        keys |= draw(networks(agents, 0.01)) | {"pursuers.*.max_acceleration": 20.0}
        keys["faults"] += draw(st.lists(attacks(agents, 0.01, 90), max_size=4))
    keys["changes"] = [{"at": 0.7, "A": table("drag")["dynamics"]["A"]}]
    return load_game("pursuit-scattered", keys, seed=draw(st.integers(0, 2**62)))


@st.composite
def chases(draw):
    """Any vehicles, sides and objective, with faults and perhaps a graph and a channel."""
    models = st.lists(st.sampled_from(list(VEHICLES)), min_size=2, max_size=2)
    scenario, agents = (
        cluttered(draw(st.integers(0, 10_000)), draw(models), draw(models)),
        ["pursuer-1", "pursuer-2", "evader-1"],
    )
    keys = draw(st.sampled_from([{}, {"objective": "quadratic"}, {"objective": "target", "target": [0, 9]}]))
    keys = keys | {"capture_radius": 3, "learner.method": "adp", "bounds": [9, 9], "dynamics.position": 2}
    if not draw(st.integers(0, 3)):
        scenario, keys = draw(st.sampled_from(_OTHER_CHASES))
        agents = [*load_game(scenario, keys).agents][-3:]
    keys = keys | {"dt": 0.02, "duration": 1.5, "noise.sensor": draw(st.sampled_from([0, 0.01]))}
    keys["noise.process"] = draw(st.sampled_from([0, 0.05]))
    keys["evader.play"] = draw(st.sampled_from(["nash", "nash", "fleeing", "random"]))
    bias = [0.3] * load_game(scenario, keys).body_size
    keys["faults"] = draw(st.lists(faults(agents, 0.02, 40), max_size=3))
    if draw(st.booleans()):
        keys |= draw(networks(agents, 0.02))
        hidden = draw(st.lists(attacks(agents, 0.02, 40), max_size=3))
        sized = {"bias": bias, "drift": [0.2, -0.1] + [0.0] * (len(bias) - 2)}
        keys["faults"] += [fault | {key: sized[key] for key in sized if key in fault} for fault in hidden]
    return load_game(scenario, keys)


def soccer_faults(agents, span):
    """Those of links, and those hidden in a player's loop that soccer takes."""
    hidden = attacks([*agents, "*"], 0.1, span).filter(lambda fault: fault["kind"] in ("input_delay", "stuck", "dos"))
    return st.lists(faults(agents, 0.1, span) | hidden, max_size=3)


@st.composite
def matches(draw):
    keys = {
        "duration": 12,
        "players": draw(st.sampled_from([3, 11])),
        "left.vision": draw(VISIONS),
        "right.vision": draw(VISIONS),
        "learner.interval": 2.5,
        "learner.methods": draw(st.sampled_from(["adaptive", "psp,safe_pass", "attack_q,plan_q", "opponent_model"])),
        "faults": draw(soccer_faults(["left-1", "left-[23]", "right-*"], 60)),
    }
    return load_game("soccer", keys, seed=draw(st.integers(0, 2**62)))


@st.composite
def tasks(draw):
    """Any task, played by the built-in players or by a network that learns as it goes."""
    keys = {
        "duration": 8,
        "left.vision": draw(VISIONS),
        "right.vision": draw(VISIONS),
        "faults": draw(soccer_faults(["left-1", "right-*"], 20)),
    }
    keys |= draw(st.sampled_from([{}, {"learner.methods": "q", "learner.interval": 1}]))
    scenario = draw(st.sampled_from(["keepaway", "hfo", "counter-attack", "corner"]))
    keys |= {"right.players": 2} if scenario == "hfo" else {}
    return load_game(scenario, keys, seed=draw(st.integers(0, 2**62)))


def account(coordinator, result, events):
    """All that a user can see of a run, but for what tells of a restart."""
    agents = [replace(agent, pid=0) for agent in coordinator.members.agents]
    return result, agents, [event for event in events if event.kind not in ("started", "resumed")]


def whole(game, compiled):
    episode = Episode(game, compiled=compiled)
    return account(episode.coordinator, episode.result, episode.coordinator.events)


def cut(game, compiled, ticks, inject=None):
    """Play the run with a new coordinator, learner and agents from a stored checkpoint at each of these ticks."""
    chunks, logs, checkpoint = [], [], None
    for epoch, until in enumerate([*sorted(ticks), 10**9], 1):
        coordinator = Coordinator(game, build_learner(game, None), epoch=epoch)
        if checkpoint:
            coordinator.restore((decode(checkpoint[0]), unpack(checkpoint[1])), chunks)
        runner = local_runner(coordinator, compiled=compiled)
        coordinator.begin_ticks = lambda _, own=coordinator.begin_ticks, c=coordinator, u=until: own(u - c.tick)
        while coordinator.outcome is None and coordinator.tick < until:
            runner.step()
        if inject and epoch == 1:
            coordinator.faults.inject(inject, coordinator.tick)
        notes, arrays = coordinator.checkpoint()
        checkpoint = encode(notes), pack(arrays)
        chunks += filter(None, [coordinator.record.drain()])
        logs.append(coordinator.events)  # the last one grows once more, with the learner's last lesson
    result = coordinator.result(coordinator.layout.parts(np.concatenate([chunk.rows for chunk in chunks])))
    return account(coordinator, {"digest": coordinator.record.digest, **result}, chain(*logs))


@pytest.mark.slow
@given(pursuits())
@settings(max_examples=120)
def test_a_pursuit_is_the_same_compiled_and_by_messages(game):
    assert whole(game, True) == whole(game, False)


@pytest.mark.slow
@given(chases(), st.booleans(), st.sets(st.integers(0, 80), min_size=1, max_size=3))
@settings(max_examples=60)
def test_a_chase_is_the_same_compiled_by_messages_and_restarted(game, compiled, ticks):
    assert whole(game, True) == whole(game, False) == cut(game, compiled, ticks)


@pytest.mark.slow
@given(matches())
@settings(max_examples=12)
def test_a_match_is_the_same_compiled_and_by_messages(game):
    assert whole(game, True) == whole(game, False)


@pytest.mark.slow
@pytest.mark.parametrize("compiled", [True, False])
def test_players_who_find_an_input_delay_play_the_same_compiled_by_messages_and_restarted(compiled):
    late = [{"kind": "input_delay", "delay": 0.2}, {"agent": "*-[23]", "kind": "jitter", "jitter": 0.1, "loss": 0.1}]
    game = load_game("soccer", {"players": 4, "duration": 16, "right.vision": "limited", "faults": late})
    assert whole(game, not compiled) == cut(game, compiled, [12, 20, 70, 110])


@pytest.mark.slow
@given(tasks(), st.booleans(), st.sets(st.integers(0, 50), min_size=1, max_size=3))
@settings(max_examples=20)
def test_a_task_is_the_same_compiled_by_messages_and_restarted(game, compiled, ticks):
    assert whole(game, True) == whole(game, False) == cut(game, compiled, ticks)


@pytest.mark.slow
@given(pursuits() | chases() | matches() | tasks())
@settings(max_examples=8)
def test_a_run_is_the_same_locally_and_in_lockstep_over_a_broker(game):
    scenario, keys = game.scenario.as_table(), {"network.processes": 2, "network.timeout": 120}
    result, local = nashwire.run(scenario, set=keys), Episode(game).result
    assert {key: result[key] for key in local} == local
    assert nashwire.replay(result)["matches"]


def test_a_chase_with_relays_and_faults_is_the_same_locally_restarted_and_over_a_broker():
    scenario = mix(3, [chase]) | {"graph": {"shape": "line"}, "channel": {"bandwidth": 3000}}
    scenario["faults"] = [{"kind": "delay", "delay": 0.1, "jitter": 0.1, "loss": 0.2}]
    local = whole(load_game(scenario), False)
    assert cut(load_game(scenario), False, [3, 11]) == local
    result = nashwire.run(scenario, set={"network.processes": 2, "network.timeout": 120})
    assert {key: result[key] for key in local[0]} == local[0]


@pytest.mark.slow
@given(pursuits(), st.booleans(), st.sets(st.integers(0, 170), min_size=1, max_size=4))
@settings(max_examples=120)
def test_a_restart_of_a_pursuit_is_invisible(game, compiled, ticks):
    assert cut(game, compiled, ticks) == whole(game, True)


@pytest.mark.slow
@given(matches(), st.booleans(), st.sets(st.integers(0, 130), min_size=1, max_size=3))
@settings(max_examples=14)
def test_a_restart_of_a_match_is_invisible(game, compiled, ticks):
    assert cut(game, compiled, ticks) == whole(game, True)


@pytest.mark.parametrize("compiled", [False, True])
def test_a_longer_delay_injected_in_mid_run_is_as_if_declared(compiled):
    first, later = {"kind": "jitter", "jitter": 0.05}, {"kind": "delay", "delay": 0.15, "at": 0.53}
    injected = cut(load_game("pursuit", {"faults": [first]}), compiled, [53, 60], Fault(**later))
    assert injected == whole(load_game("pursuit", {"faults": [first, later]}), True)


@pytest.mark.parametrize("where", [{"agent": "*"}, {"edge": ["*", "*"]}])
def test_relayed_states_under_way_survive_an_injected_delay(where):
    keys = {"graph.shape": "line", "duration": 1, "channel.period": 0.02}
    first = [{"kind": "jitter", "jitter": 0.03}, {"edge": ["*", "*"], "kind": "delay", "delay": 0.02}]
    later = where | {"kind": "delay", "delay": 0.15, "at": 0.53}
    injected = cut(load_game("pursuit", keys | {"faults": first}), False, [53, 60], Fault(**later))
    assert injected == whole(load_game("pursuit", keys | {"faults": [*first, later]}), False)


@pytest.mark.parametrize("scenario", ["learner.toml", "tag.toml"])
def test_a_restart_is_invisible_with_a_users_learner_or_game(scenario):
    game = load_game(ROOT / "examples" / scenario, {"faults": [{"kind": "delay", "delay": 0.2, "loss": 0.1}]})
    assert cut(game, True, [7, 41, 42]) == whole(game, False)


MINDFUL = """
import threading
import numpy as np
import nashwire
class Mindful(nashwire.Behaviour):
    def __init__(self, leak=False):
        self.lock, self.weights, self.recent, self.leak = threading.Lock(), np.arange(1e5), [], leak
    def act(self, observation):
        self.recent = [*self.recent[-3:], observation.rng.normal()]
        if self.leak:
            self.lock = threading.Lock()
        if isinstance(observation.builtin, tuple):
            return ("dash", 50 + sum(self.recent), 0)
        return observation.builtin + sum(self.recent)
"""


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(("scenario", "duration"), [("pursuit", 0.5), ("soccer", 5)])
def test_a_restart_is_invisible_with_a_behaviour_that_remembers(scenario, duration, compiled, tmp_path):
    (tmp_path / "mindful.py").write_text(MINDFUL)
    own = {"agent": "*-[12]", "use": f"{tmp_path}/mindful.py:Mindful"}
    crash = {"agent": "*-2", "kind": "crash", "at": 0.4 * duration, "until": 0.6 * duration}
    game = load_game(scenario, {"duration": duration, "behaviours": [own], "faults": [crash]})
    assert cut(game, compiled, [7, 20, 25, 41]) == whole(game, True)
    leaky = load_game(scenario, {"duration": duration, "behaviours": [own | {"settings": {"leak": True}}]})
    with pytest.raises(NashwireError, match=r"Mindful\.lock is a"):
        cut(leaky, compiled, [7])
