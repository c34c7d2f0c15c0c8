"""Keepaway, half field offense and the drills, with skills as actions and networks as policies."""

from itertools import pairwise

import numpy as np
import pytest

import nashwire
from nashwire import InputError
from nashwire.games.soccer.observations import features_of
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.soccer import network, rules
from nashwire_games.soccer.network import FEATURE_COUNT, FEATURES, MASK, SKILL_ACTIONS, SKILL_COUNT, arrays_of
from nashwire_games.soccer.orders import REPORT_SIZE, default_policy
from nashwire_games.soccer.state import named
from nashwire_schemas.policies import PolicyFile
from support.robocup import footballer, recorded, unaided
from support.soccer import whole_match

DELAY = [{"kind": "delay", "delay": 0.1, "jitter": 0.1, "direction": "down", "at": 0.5}]
LIMITED = {"left.vision": "limited", "right.vision": "limited"}


def random_layers(seed, *widths):
    rng, sizes = np.random.default_rng(seed), (FEATURE_COUNT, *widths, SKILL_COUNT)
    return [(rng.normal(size=(out, into)), rng.normal(size=out)) for into, out in pairwise(sizes)]


def always(skill, epsilon=0.0):
    bias = np.eye(SKILL_COUNT)[SKILL_ACTIONS.index(skill)]
    return arrays_of([(np.zeros((SKILL_COUNT, FEATURE_COUNT)), bias)], epsilon=epsilon)


def episodes(scenario, policy=None, keys=None, count=30):
    return [Episode(load_game(scenario, keys, seed=seed), policy).result for seed in range(count)]


def scene(ball, left, right, **keys):
    """A keepaway world with these places."""
    start = {"task.start.ball": ball, "task.start.left": left, "task.start.right": right, "noise": False}
    return load_game("keepaway", start | {"left.players": len(left), "right.players": len(right)} | keys)


def ending(game, commands=None):
    world, tick, actions = game.world(), 0, np.zeros((len(game.agents), 6))
    for seat, command in (commands or {}).items():
        actions[seat, : len(command)] = command
    while world.outcome(tick) is None:
        world.step(tick, actions, np.ones(len(actions)), [])
        tick += 1
    return world.outcome(tick), tick


def test_keepaway_starts_in_the_corners_in_a_rotation_that_the_seed_draws():
    first_corners = set()
    for seed in range(20):
        state = named(load_game("keepaway", {"left.players": 4}, seed=seed).world().state)
        places = np.c_[state["players"]["x"], state["players"]["y"]]
        corners = [tuple(np.sign(place)) if np.abs(place).min() >= 7 else (0, 0) for place in places[:4]]
        assert sorted(corners) == [(-1, -1), (0, 0), (1, -1), (1, 1)]
        assert (np.abs(places[11:13] - [-8.5, 8.5]) <= 1.5).all()
        assert (state["ball"]["x"], state["ball"]["y"], state["players"]["present"].sum()) == (-6, -6, 6)
        first_corners.add(corners[0])
    assert len(first_corners) == 4


def test_each_end_of_an_episode():
    assert ending(scene([0, 0], [[-0.8, 0]], [[0.8, 0]])) == ("taken", 5)
    assert ending(scene([0, 0], [[-0.8, 0]], [[1.2, 0]], duration=3)) == ("time_over", 30)
    assert ending(scene([0, 0], [[-0.8, 0]], [[5, 5]], **{"task.untouched": 0.7})) == ("untouched", 7)
    # 2.7 m x (1 - 0.148) in the first cycle, and 0.94 of the last in each: past 10 m in the fifth.
    assert ending(scene([0, 0], [[-0.8, 0]], [[5, 5]]), {0: (rules.KICK, 100, 0)}) == ("out", 5)
    shot = {"task.start.ball": [45, 0], "task.start.left": [[44.3, 0]]}
    assert ending(load_game("hfo", shot), {0: (rules.KICK, 100, 0)})[0] == "goal"
    assert ending(load_game("hfo", shot), {0: (rules.KICK, 100, 60)})[0] == "out"


@pytest.mark.parametrize(
    ("scenario", "keys", "words"),
    [
        ("soccer", {"left.players": 3}, "only a task"),
        ("keepaway", {"left.players": 0}, "from 1"),
        ("keepaway", {"task.start.ball": [15, 0]}, "not inside task.region"),
        ("keepaway", {"task.start.right": [[0, 0]] * 3}, "3 places for 2 players"),
        ("keepaway", {"task.region": [10, 10, -10, -10]}, "least x and y first"),
        ("keepaway", {"task.offside": True}, "no offside"),
        ("hfo", {"task.start.left": [[60, 0]]}, "off the pitch"),
    ],
)
def test_a_task_that_cannot_be_played_is_refused(scenario, keys, words):
    with pytest.raises(InputError, match=words):
        load_game(scenario, keys)


@pytest.mark.parametrize("keys", [{"actions": "hybrid"}, {"right.style": "press"}, {"left.tuning.line": 2}])
def test_a_key_that_a_run_of_keepaway_does_not_read_is_refused(keys):
    with pytest.raises(InputError, match="has no effect"):
        nashwire.run("keepaway", mode="local", set=keys)


@pytest.mark.slow
def test_holding_loses_the_ball_soon_and_random_choice_later_and_the_built_in_keepers_last_longest():
    policies = always("hold"), always("hold", epsilon=1.0), None
    hold, random, built_in = (np.mean([run["episode_seconds"] for run in episodes("keepaway", p)]) for p in policies)
    assert hold < 5
    assert hold < random < built_in


@pytest.mark.slow
def test_the_built_in_attacker_scores_in_an_empty_goal_and_the_drills_end_in_several_ways():
    assert all(run["goal_rate"] and run["outcome"] == "goal" for run in episodes("hfo"))
    for drill in "counter-attack", "corner":
        assert {"goal", "out", "taken"} <= {run["outcome"] for run in episodes(drill, count=40)}


@pytest.mark.parametrize(
    "keys",
    [
        {},
        pytest.param(
            LIMITED | {"faults": [*DELAY, {"agent": "left-2", "kind": "crash", "at": 1, "until": 2}]},
            marks=pytest.mark.slow,
        ),
    ],
)
@pytest.mark.parametrize("scenario", ["keepaway", "corner"])
def test_the_compiled_tick_plays_a_task_as_separate_players_do(scenario, keys):
    game, policy = load_game(scenario, keys, seed=3), arrays_of(random_layers(0, 8), epsilon=0.3)
    assert Episode(game, policy).result == Episode(game, policy, compiled=False).result


def test_a_task_is_one_run_locally_and_over_mqtt(tmp_path):
    keys, path = {"duration": 3, "faults": DELAY}, tmp_path / "policy.json"
    path.write_text(PolicyFile.of(load_game("keepaway"), arrays_of(random_layers(0, 8), epsilon=0.3)).model_dump_json())
    local = nashwire.run("keepaway", mode="local", set=keys, policy=path)
    remote = nashwire.run("keepaway", mode="lockstep", set=keys | {"network.processes": 1}, policy=path)
    assert (remote["digest"], remote["errors"]) == (local["digest"], [])
    assert local["ticks"] > 10
    assert local["kicks"] > 0


def test_a_network_sees_its_features_clipped_to_its_limits():
    """With both limits at one point, it always makes the choice that it makes there."""
    weight = np.zeros((SKILL_COUNT, FEATURE_COUNT))
    weight[network.MARK, FEATURES.index("playing")] = -1.0
    layers, limit = [(weight, 0.5 * np.eye(SKILL_COUNT)[network.INTERCEPT])], -np.ones(FEATURE_COUNT)
    game = load_game("hfo", {"duration": 3, "right.players": 2})
    policies = arrays_of(layers), always("intercept"), arrays_of(layers, limits=(limit, limit)), always("mark")
    plain, intercepting, clipped, marking = (Episode(game, each).trajectory.states.tolist() for each in policies)
    assert plain == intercepting != clipped == marking


def outputs_of(layers, features, *, relu):
    for weight, bias in layers[:-1]:
        features = np.maximum(weight @ features + bias, 0) if relu else np.tanh(weight @ features + bias)
    return layers[-1][0] @ features + layers[-1][1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "keys", "relu", "masked", "mode"),
    [
        ("keepaway", {"faults": DELAY}, False, True, "lockstep"),
        ("counter-attack", LIMITED | {"faults": DELAY}, True, False, "local"),
        ("keepaway", {"faults": [{"kind": "input_delay", "delay": 0.1}]}, False, True, "local"),
        ("soccer", {"players": 5, "duration": 20}, True, True, "local"),
    ],
)
def test_a_network_plays_as_an_agent_what_it_chooses_in_an_environment(scenario, keys, relu, masked, mode, tmp_path):
    layers, path = random_layers(1, 16, 16), tmp_path / "policy.json"
    path.write_text(PolicyFile.of(load_game(scenario), arrays_of(layers, relu=relu, masked=masked)).model_dump_json())
    run = nashwire.run(scenario, mode=mode, seed=2, set=keys, policy=path)
    env, chosen = nashwire.parallel_env(scenario, control="left", set=keys, actions="skills"), set()
    (seen, infos), ticks = env.reset(seed=2), 0
    while env.agents:
        assert all(env.observation_space(name).contains(seen[name]) for name in env.agents)
        barred = {name: np.where(infos[name]["action_mask"] | (not masked), 0, -np.inf) for name in env.agents}
        actions = {name: np.argmax(outputs_of(layers, seen[name], relu=relu) + barred[name]) for name in env.agents}
        (seen, _, _, _, infos), ticks = env.step(actions), ticks + 1
        chosen |= set(actions.values())
    stored = nashwire.load(run["run_id"])
    ends = named(env.state())["players"][: len(env.possible_agents)]
    assert (ticks, len(chosen) > 2) == (run["ticks"], True)
    assert stored.states[-1, : len(ends), stored.entries.index("x")].tolist() == ends["x"].tolist()


def test_the_features_of_a_scene_worked_out_by_hand():
    game = scene([0.5, 0], [[0, 0], [0, 10], [-5, 0]], [[5, 5], [0, -30]])
    holder, mate = (dict(zip(FEATURES, row, strict=True)) for row in features_of(game, game.world().state[None])[0, :2])
    wanted = {"has_ball": 1, "ball.distance": 0.5 / 10.5, "mate_1.distance": 1 / 3, "mate_1.cos": -1, "mate_2.sin": 1}
    wanted |= {"mate_2.space": 50**0.5 / (10 + 50**0.5), "mate_2.lane": np.sin(np.pi / 8), "mate_3.present": 0}
    wanted |= {"opponent_1.cos": 0.5**0.5, "opponent_2.distance": 0.75, "mate_2.target_distance": 0.5}
    assert {name: holder[name] for name in wanted} == pytest.approx(wanted, abs=1e-3)
    legal = [[skill for skill in SKILL_ACTIONS if seen[f"legal.{skill}"]] for seen in (holder, mate)]
    assert legal == [["hold", "pass_1", "pass_2"], ["builtin"]]


def test_keepers_earn_the_seconds_of_an_episode_and_report_each_choice():
    game = load_game("keepaway", seed=4)
    policy = default_policy(3) | always("hold", epsilon=0.5)
    run, told = Episode(game, policy), whole_match(game, policy)
    assert game.rewards(0, run.trajectory).sum(axis=0) == pytest.approx(
        run.result["episode_seconds"] * np.array([1, 1, 1, -1, -1])
    )
    decisions = told.experience.sensed[:, REPORT_SIZE:].copy().view(network.Decision.dtype)[:, 0]
    seen = features_of(game, run.trajectory.states)[told.experience.ticks, told.experience.seats]
    np.testing.assert_array_equal(decisions["features"], seen)
    assert len(set(decisions["skill"])) > 1
    assert seen[np.arange(len(seen)), MASK + decisions["skill"].astype(int)].all()


@pytest.mark.slow
def test_each_episode_of_a_batch_starts_as_the_run_with_its_seed():
    batch, seeds = nashwire.batch_env("keepaway", 2, control="left"), []
    info = batch.reset(seed=10)[1]
    for _ in range(200):
        if info["seed"][1] not in seeds:
            seeds.append(int(info["seed"][1]))
            assert batch.state()[1].tobytes() == load_game("keepaway", seed=seeds[-1]).world().state.tobytes()
        info = batch.step(np.zeros(batch.action_shape))[4]
    assert seeds[:3] == [11, 13, 15]


@pytest.mark.slow
def test_hybrid_actions_are_scaled_commands():
    keys = {"actions": "hybrid", "noise": False, "task.start.ball": [20, 0], "task.start.left": [[10, 0]]}
    env = nashwire.parallel_env("hfo", set=keys)
    env.reset(seed=1)
    env.step({"left-1": (1, [0.0, 0.25])})
    env.step({"left-1": (0, [0.0, 0.0])})
    player = named(env.state())["players"][0]
    assert (player["body"], player["y"]) == pytest.approx((45, 50 * 0.006 * 0.5**0.5))


@pytest.mark.parametrize("vision", ["full", "limited"])
def test_a_behaviour_calls_skills_and_turns_its_neck(vision, tmp_path):
    (tmp_path / "own.py").write_text(
        "import nashwire\n"
        "class Own(nashwire.Behaviour):\n"
        "    def act(self, seen):\n"
        "        if seen.tick == 0:\n"
        "            seen.turn_neck(33)\n"
        "        return next(skill for skill in ('shoot', 'dribble', 'intercept', 'builtin') if skill in seen.legal)\n"
    )
    (tmp_path / "own.toml").write_text(
        f'game = "soccer"\nleft = {{players = 1, vision = "{vision}"}}\nright.players = 0\ntask.kind = "attack"\n'
        'duration = 30\nbehaviours = [{agent = "*", use = "own.py:Own"}]'
    )
    game = load_game(tmp_path / "own.toml")
    run = Episode(game)
    assert (run.result["outcome"], run.errors, run.trajectory.actions[1, 0, rules.NECK]) == ("goal", [], 33)
    assert run.result == Episode(game, compiled=False).result


@pytest.mark.slow
def test_a_client_of_the_real_server_plays_a_network():
    def commands(**share):
        player = footballer(**share)
        return [player.act() if line == "(think)" else player.hear(unaided(line)) for line in recorded()[1:]]

    built_in, chasing = (commands(network=network.network_of(always(skill), 0)) for skill in ("builtin", "intercept"))
    assert commands() == built_in != chasing


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"left.network.0.weight": np.zeros((11, 79))}, r"shape \(n, 80\)"),
        ({"left.network.0.weight": np.zeros((5, 80)), "left.network.0.bias": np.zeros(5)}, "5 outputs"),
        ({"left.network.2.bias": np.zeros(3)}, "layer left.network.1"),
        ({"left.network.epsilon": np.array(2.0)}, "from 0 to 1"),
        ({"left.network.low": np.zeros(80)}, "low and high need 80 numbers"),
        ({"left.network.low": np.ones(80), "left.network.high": np.zeros(80)}, "no low above its high"),
        (arrays_of(random_layers(0, 400, 400)), "too large"),
    ],
)
def test_a_network_that_does_not_fit_is_refused(change, words):
    with pytest.raises(InputError, match=words):
        Episode(load_game("keepaway"), always("hold") | change)


def test_a_world_names_the_seats_of_those_who_are_sent_off():
    world = load_game("keepaway").world()
    assert not world.dismissed()
    named(world.state)["sent_off"] = 1 << 2 | 1 << 12  # left-3 and right-2
    assert list(world.dismissed()) == [2, 4]


def test_goals_and_cards_are_events():
    run = Episode(load_game("hfo"))
    goals = [(event.tick, event.agent, event.detail) for event in run.coordinator.events if event.kind == "goal"]
    assert goals == [(run.result["ticks"], "left-1", "1 : 0")]
    game = load_game("soccer")
    states = np.array([game.world().state] * 3)
    named(states)["booked"][1:], named(states)["sent_off"][2] = 1 << 13, 1 << 13
    assert game.events(states) == [(1, "yellow_card", "right-3", ""), (2, "red_card", "right-3", "")]
