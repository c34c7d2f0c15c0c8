"""Valid scenarios, policies and messages are used. Damaged ones are used or refused, and nothing else."""

import contextlib
import json
import tomllib
from functools import cache

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nashwire import InputError
from nashwire.loading import load_game, load_policy
from nashwire.registry import build_learner, build_player
from nashwire.runtime.local import local_runner
from nashwire_agents.agent import Agent, PlayerFailed
from nashwire_games.rcss import names, protocol
from nashwire_games.soccer.network import FEATURE_COUNT, SKILL_COUNT, arrays_of
from nashwire_platform.runtime.coordinator import Coordinator
from nashwire_platform.runtime.gate import Gate
from nashwire_schemas.files import parse_json, parse_toml
from nashwire_schemas.messages import MALFORMED, decode_frame, decode_notice, encode
from nashwire_schemas.policies import PolicyFile
from nashwire_schemas.topics import AGENT_KINDS
from support import PURSUIT
from support.chases import BICYCLE, cluttered
from support.damage import altered, damaged, with_other_numbers
from support.robocup import footballer, recorded
from support.valid import METHODS, OVERRIDES

FAULTS = [{"kind": "loss", "loss": 0.1, "agent": ["*-1"], "at": 0.0, "until": 1.0}]
KEYS = {
    "pursuit": {"learner.interval": 0.02, "faults": FAULTS},
    "soccer": {"learner.interval": 0.2, "faults": FAULTS, "players": 2, "learner.methods": METHODS},
}
TRACE = "time_ms,delay,lost\n0,0.01,0\n50,0.2,0\n90,,1\n120,0.03,0\n"
each_game = pytest.mark.parametrize("name", KEYS)


@cache
def game_of(name):
    return load_game(name, KEYS[name])


def play(game, policy=None):
    runner = local_runner(Coordinator(game, build_learner(game, policy)), compiled=False)
    while runner.coordinator.tick < 6 and not runner.coordinator.outcome:
        runner.step()
    assert runner.coordinator.tick or runner.coordinator.outcome
    return runner.coordinator


def spoilt(message):
    """A payload that is more or less this message."""
    text = encode(message).decode()
    return (altered(json.loads(text)).map(json.dumps) | with_other_numbers(text) | damaged(text)).map(str.encode)


@given(damaged((PURSUIT / "paper.toml").read_text()) | damaged('{"a": [1, {"b": "c"}],\n "d": 2e3}'))
def test_a_syntax_error_is_refused_with_its_file(text):
    for parse, reference in (parse_toml, tomllib.loads), (parse_json, json.loads):
        try:
            expected = reference(text)
        except ValueError:
            with pytest.raises(InputError, match=r"^mine: this is not valid"):
                parse(text, "mine")
        else:
            assert repr(parse(text, "mine")) == repr(expected)


@pytest.mark.slow
@each_game
@given(data=st.data())
def test_a_valid_scenario_plays_and_so_does_its_stored_form(name, data):
    game = load_game(name, data.draw(OVERRIDES[name]))
    played, again = play(game), play(load_game(msgspec.json.decode(encode(game.scenario.as_table()))))
    assert played.tick == 6 or played.outcome == "captured"
    assert (again.record.drain().rows == played.record.drain().rows).all()


@each_game
@given(data=st.data())
def test_a_scenario_plays_and_can_be_stored_or_is_refused(name, data):
    table = data.draw(altered(game_of(name).scenario.as_table()))
    try:
        game = load_game(table)
        play(game)
    except InputError:
        return
    assert load_game(msgspec.json.decode(encode(game.scenario.as_table()))).agents == game.agents


GRAPH = {"shape": "line", "range": 30, "changes": [{"at": 0.02, "edges": [["pursuer-1", "evader"]]}]}
CHANNEL = {"period": 0.02, "trigger": 0.1, "heartbeat": 1, "quantum": 0.01, "bandwidth": 900, "trace": [0, -1, 0.02]}
ATTACKS = [
    {"edge": ["pursuer-1", "pursuer-2"], "kind": "delay", "delay": 0.02, "period": 0.04, "duty": 0.5},
    {"agent": "pursuer-1", "kind": "input_delay", "delay": 0.02},
    {"agent": "pursuer-2", "kind": "false_data", "bias": [1, 0, 0, 0]},
    {"agent": "pursuer-3", "kind": "actuator", "gain": 0.5},
]
VARIANTS = {
    "network": {"game": "pursuit", "graph": GRAPH, "channel": CHANNEL, "faults": ATTACKS},
    "chase": cluttered(1, ["unicycle", "linear", "own"], ["dubins", "quadrotor"]),
    "target": {"game": "pursuit-guards", "learner.method": "exact"},
    "task": {"game": "corner", "task.untouched": 5},
}


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["network", "chase", "target", "task"])
@given(data=st.data())
def test_a_network_a_chase_or_a_task_plays_and_can_be_stored_or_is_refused(variant, data):
    keys = dict(VARIANTS[variant])
    sound = load_game(keys) if variant == "chase" else load_game(keys.pop("game"), keys)
    table = sound.scenario.model_dump(mode="json", exclude_defaults=True)
    try:
        game = load_game(data.draw(altered(table)))
        played = play(game)
    except InputError:
        return
    assert load_game(msgspec.json.decode(encode(game.scenario.as_table()))).agents == game.agents
    assert played.outcome == "diverged" or np.isfinite(played.record.drain().rows).all()


@pytest.mark.slow
@given(data=st.data())
def test_a_network_as_a_policy_plays_or_is_refused(data, tmp_path_factory):
    game, path = load_game("keepaway"), tmp_path_factory.getbasetemp() / "network.json"
    layers = [(np.ones((1, FEATURE_COUNT)), [0.5]), (np.ones((SKILL_COUNT, 1)), np.arange(SKILL_COUNT))]
    sound = PolicyFile.labelled("soccer", arrays_of(layers, relu=True, epsilon=0.1), {}).model_dump(
        exclude={"checksum"}
    )
    path.write_text(json.dumps(data.draw(altered(sound))))
    with contextlib.suppress(InputError):
        assert np.isfinite(play(game, load_policy(path, game)).record.drain().rows).all()


@given(damaged(TRACE) | with_other_numbers(TRACE))
def test_a_trace_gives_delays_or_is_refused(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "trace.csv").write_text(text)
    with contextlib.suppress(InputError):
        assert 0 < len(load_game("pursuit", {"channel.trace": str(path)}).scenario.channel.trace) <= 2000


@given(damaged(BICYCLE["source"]) | with_other_numbers(BICYCLE["source"]))
def test_a_formula_plays_or_is_refused(source):
    with contextlib.suppress(InputError):
        play(load_game(cluttered(1, ["own"], ["simple"]), {"pursuers.1.model.source": source}))


@each_game
@given(data=st.data())
def test_a_policy_file_plays_or_is_refused(name, data, tmp_path_factory):
    game, path = game_of(name), tmp_path_factory.getbasetemp() / "policy.json"
    sound = PolicyFile.of(game, build_learner(game, None).first().policy).model_dump(exclude={"checksum"})
    path.write_text(json.dumps(data.draw(altered(sound))))
    with contextlib.suppress(InputError):
        play(game, load_policy(path, game))


@pytest.mark.slow
@each_game
@given(scale=st.floats(0.5, 1), indent=st.sampled_from([None, 1]), encoding=st.sampled_from(["utf-8", "utf-8-sig"]))
def test_a_valid_policy_file_plays_with_its_own_numbers(name, scale, indent, encoding, tmp_path_factory):
    game, path = game_of(name), tmp_path_factory.getbasetemp() / "valid.json"
    policy = dict(build_learner(game, None).first().policy)
    scaled = {"pursuit": "own", "soccer": "lapses"}[name]
    policy[scaled] = policy[scaled] * scale
    path.write_text(json.dumps(PolicyFile.of(game, policy).model_dump(), indent=indent), encoding, newline="\r\n")
    loaded = load_policy(path, game)
    assert (loaded[scaled] == policy[scaled]).all()
    assert play(game, loaded).tick == 6


class Table:
    """A gate and its agents, with every message encoded as on the wire."""

    def __init__(self, game):
        self.coordinator, self.dropped, self.notices = Coordinator(game, build_learner(game, None)), {}, []
        self.gate = Gate(self.coordinator, self.dropped, lambda name, notice: self.notices.append((name, notice)))
        self.agents = {name: Agent(name, "own", build_player) for name in game.agents}
        for name, agent in self.agents.items():
            self.gate.receive(name, "hello", encode(agent.hello(ready=False)), 0.0)
            (ready,) = agent.on_notice(self.notices.pop()[1])
            self.gate.receive(name, "hello", encode(ready), 0.0)
        self.coordinator.start()

    def open(self):
        notices, frame = self.coordinator.open()
        for seat, notice in notices:
            self.agents[self.coordinator.game.agents[seat]].on_notice(notice)
        return frame


@pytest.mark.slow
@each_game
@given(data=st.data())
def test_valid_messages_are_all_answered_and_taken_in_any_order(name, data):
    table = Table(load_game(name, KEYS[name] | {"faults": []}, seed=data.draw(st.integers(0, 2**31))))
    for tick in range(1, 7):
        payload = encode(table.open())
        for agent in data.draw(st.permutations(list(table.agents.values()))):
            report = agent.on_frame(decode_frame(json.dumps(json.loads(payload), indent=1).encode()))
            table.gate.receive(agent.name, "report", json.dumps(json.loads(encode(report)), indent=1).encode(), 0.0)
        table.coordinator.close()
        assert (table.coordinator.tick, table.dropped) == (tick, {})
        assert {agent.status for agent in table.coordinator.members.agents} == {"live"}


@pytest.mark.slow
@each_game
@given(data=st.data())
def test_no_payload_stops_the_platform(name, data):
    table = Table(game_of(name))
    coordinator, victim = table.coordinator, data.draw(st.sampled_from(list(table.agents)))
    while coordinator.tick < 6 and not coordinator.outcome:
        frame = table.open()
        for agent in table.agents.values():
            with contextlib.suppress(PlayerFailed):
                if report := agent.on_frame(frame):
                    if agent.name == victim:
                        kind = data.draw(st.just("report") | st.sampled_from(AGENT_KINDS))
                        batch = msgspec.to_builtins(report) | {"reports": {victim: report}}
                        table.gate.receive(victim, kind, data.draw(spoilt(batch if kind == "reports" else report)), 0.0)
                    table.gate.receive(agent.name, "report", encode(report), 0.0)
        coordinator.close()
    assert set(table.dropped) <= {"garbage", "misshapen", "stale", "duplicate", "impostor"}
    trajectory = coordinator.layout.parts(coordinator.record.drain().rows)
    assert np.isfinite(trajectory.states).all()
    summary = coordinator.game.summary(trajectory, coordinator.decisions.metrics)
    assert coordinator.game.conclusion(msgspec.json.decode(encode(summary)))


@each_game
@given(data=st.data())
def test_a_device_answers_ignores_or_gives_up_with_a_message(name, data):
    table = Table(game_of(name))
    agent, frame = Agent(next(iter(table.agents)), "own", build_player), table.open()
    messages = [table.coordinator.welcome(0, "own"), frame]
    payloads, victim = list(map(encode, messages)), data.draw(st.integers(0, 1))
    payloads[victim] = data.draw(spoilt(messages[victim]))
    with contextlib.suppress(PlayerFailed, InputError, *MALFORMED):
        agent.on_notice(decode_notice(payloads[0]))
        if report := agent.on_frame(decode_frame(payloads[1])):
            assert json.loads(encode(report))["incarnation"] == "own"


@given(data=st.data())
def test_a_server_message_gives_finite_numbers_or_a_value_error(data):
    readers = {
        "init": protocol.read_init,
        "sense_body": lambda message: protocol.read_body(message).item(),
        "see": lambda message: protocol.read_see(message, "nashwire").flags,
        "fullstate": lambda message: protocol.read_fullstate(message).players,
        "player_type": lambda message: list(names.player_type(message)[1].values()),
    }
    kind = data.draw(st.sampled_from(list(readers)))
    sound = data.draw(st.sampled_from([message for message in recorded() if message.startswith(f"({kind} ")]))
    readers[kind](sound)  # what the real server sent is never refused
    try:
        found = readers[kind](data.draw(damaged(sound) | with_other_numbers(sound)))
    except ValueError:
        return
    assert np.isfinite(found[:2] if kind == "init" else found).all()


@given(data=st.data())
def test_a_player_plays_on_after_a_damaged_server_message(data):
    messages = [message for message in recorded()[1:] if message[:1] == "(" and not message.startswith("(fullstate")]
    messages = [message.replace("(fullstate_r 1)", "(fullstate_r 0)") for message in messages[:120]]
    for index in data.draw(st.sets(st.sampled_from(range(len(messages))), min_size=1, max_size=8)):
        messages[index] = data.draw(with_other_numbers(messages[index]) | damaged(messages[index]))
    player = footballer()
    commands = [player.act() for message in messages if player.hear(message) == "think"]
    assert "nan" not in "".join(commands)
    assert any(commands)
