"""`sweep`, `evaluate` and `train` with any game, and with plug-ins that behave well or badly."""

import gc
import json
import re
import signal
import subprocess
import weakref

import numpy as np
import psutil
import pytest
from scipy import stats

import nashwire
from nashwire.experiments import training
from nashwire.loading import load_game, load_policy
from nashwire.registry import build_learner
from nashwire.runtime.local import Episode
from nashwire_schemas.policies import PolicyFile
from support import NASHWIRE, PURSUIT, ROOT, until

PLUGINS = """
import os, pathlib, re, sys
import numpy as np
import nashwire

print("loading")

def meet(fate):
    print("chatter")
    os.write(1, b"more chatter")
    if fate == "raises":
        raise RuntimeError("no luck")
    if fate == "exits":
        sys.exit(0)
    if fate == "hangs":
        pathlib.Path(__file__).with_name("hanging").write_text(str(os.getpid()))
        re.match("(a*)*b", "a" * 99)  # which lets no other thread run

class Player(nashwire.Behaviour):
    def __init__(self, fate):
        self.fate = fate

    def act(self, observation):
        meet(self.fate)
        return observation.builtin

class Teacher(nashwire.Learner):
    def __init__(self, fate):
        self.fate = fate

    def update(self, lesson):
        meet(self.fate)

class Counter(nashwire.Learner):
    def __init__(self, step=1, fail_after=None):
        self.step, self.fail_after, self.first, self.returns, self.total = step, fail_after, True, [], 0.0

    def update(self, lesson):
        assert len(self.returns) != self.fail_after, "tired"
        self.total += lesson.rewards[:, 0].sum()
        if lesson.done:
            self.returns.append({"seed": lesson.seed, "return": self.total})
            self.total = 0.0
        return {"count": self.step * len(self.returns)}

class Merger(Counter):
    def merge(self, others):
        self.returns += [other.returns[-1] for other in others]
        return {"count": self.step * len(self.returns)}

class Stiff(nashwire.Learner):
    def first(self):
        return {"gain": 3.0}

    def update(self, lesson):
        return {"own": 2 * lesson.policy["own"]} if lesson.done else None
"""


@pytest.fixture
def study(tmp_path):
    """Gives the file of a short game with the given lines added."""
    (tmp_path / "mine.py").write_text(PLUGINS)
    text = (PURSUIT / "paper.toml").read_text().replace("duration = 20.0", "duration = 0.05")
    text = re.sub(r"\[learner\]\n(.+\n)*", "", text)

    def write(learner=None, fate=None):
        settings = f'settings.fate = "{fate}"' if fate else ""
        table = "[learner]" if learner else '[[behaviours]]\nagent = "pursuer-1"'
        own = f'{table}\nuse = "mine.py:{learner or "Player"}"\n{settings}'
        (tmp_path / "study.toml").write_text(f"{text}\n{own}")
        return tmp_path / "study.toml"

    return write


def command(name, scenario, *more):
    count = "--seeds=1" if name == "sweep" else "--matches=1"
    return name, scenario, count, "--workers=1", *[f"--out={scenario.parent}/out"] * (name != "evaluate"), *more


@pytest.mark.parametrize("name", ["sweep", "evaluate", "train"])
@pytest.mark.parametrize(("learner", "fate", "status"), [(None, "raises", 1), ("Teacher", "prints", 0)])
@pytest.mark.slow
def test_a_command_prints_one_object_with_the_errors_and_ends_by_them(study, name, learner, fate, status):
    arguments = [*NASHWIRE, *command(name, study(learner, fate), "--json")]
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=180)
    assert (done.returncode, len(json.loads(done.stdout)["errors"])) == (status, status), done.stderr
    assert "more chatter" in done.stderr


@pytest.mark.parametrize(
    ("learner", "fate", "message"),
    [(None, "exits", "SystemExit"), ("Teacher", "raises", "no luck"), ("Teacher", "hangs", "time limit of 2 s")],
)
@pytest.mark.slow
def test_a_failure_is_in_each_functions_result(study, tmp_path, learner, fate, message):
    scenario, options = study(learner, fate), {"workers": 1, "time_limit": 2 if fate == "hangs" else None}
    trained = nashwire.train(scenario, 1, tmp_path / "out.json", **options)
    found = nashwire.sweep(scenario, seeds=1, **options).errors + nashwire.evaluate(scenario, 1, **options)["errors"]
    assert [message in error for error in found + trained["errors"]] == [True] * 3
    assert (trained["policy"], list(tmp_path.glob("*out*"))) == (None, [])


@pytest.mark.slow
def test_only_the_cell_that_hangs_meets_the_time_limit(study):
    vary = {"behaviours.1.settings.fate": ["hangs", "prints"]}
    hung, fine = nashwire.sweep(study(fate="hangs"), vary, seeds=1, workers=1, time_limit=3).rows
    assert ("time limit" in hung["error"], fine["error"], fine["ticks"]) == (True, None, 5)


@pytest.mark.parametrize(
    ("name", "number"), [("sweep", signal.SIGINT), ("evaluate", signal.SIGTERM), ("train", signal.SIGTERM)]
)
@pytest.mark.slow
def test_a_signal_ends_a_command_whose_plug_in_hangs(study, spawn, tmp_path, name, number):
    process, scenario = spawn(*command(name, study(fate="hangs"))), tmp_path / "study.toml"
    worker = int(until(lambda: (tmp_path / "hanging").exists() and (tmp_path / "hanging").read_text(), 60))
    if name == "train":
        with pytest.raises(nashwire.InputError, match="another training is writing it"):
            nashwire.train(scenario, 1, tmp_path / "out", force=True)
    process.signal(number)
    assert process.wait() == 130
    assert not psutil.pid_exists(worker)


def learner_in(file, scenario, **keys):
    game = load_game(scenario, keys)
    return build_learner(game, load_policy(file, game))


@pytest.mark.parametrize("kind", ["Counter", "Merger"])
@pytest.mark.slow
def test_a_learners_state_carries_through_training_and_into_the_file(study, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0.0)
    scenario, out, options = (
        study(kind),
        tmp_path / "out.json",
        {"workers": 1, "batch": 2 if kind == "Merger" else None},
    )

    def interrupt(scores):
        if len(scores) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        nashwire.train(scenario, 5, out, progress=interrupt, **options)
    report = nashwire.train(scenario, 5, out, **options)
    assert (report["resumed"], report["methods"]) == (2 if kind == "Merger" else 3, [f"mine:{kind}"])
    learner = learner_in(out, scenario)
    returns = learner._user.returns
    assert [each["seed"] - returns[0]["seed"] for each in returns] == [0, 1, 2, 3, 4]
    alone = Episode(load_game(scenario, seed=returns[0]["seed"]))
    assert returns[0]["return"] == pytest.approx(alone.coordinator.game.rewards(0, alone.trajectory)[:, 0].sum())
    assert returns[0]["return"] != 0
    assert learner.first().policy["user.count"] == 5
    assert learner_in(out, scenario, **{"learner.settings.step": 7})._user.step == 7
    with pytest.raises(nashwire.InputError, match=f"state of mine:{kind.lower()}"):
        learner_in(out, study("Stiff"))


@pytest.mark.slow
def test_training_that_fails_keeps_what_it_learned_before(study, tmp_path):
    keys = {"learner.settings.fail_after": 2}
    report = nashwire.train(study("Counter"), 5, tmp_path / "out.json", set=keys, workers=1)
    assert (report["matches"], "tired" in report["errors"][0]) == (2, True)
    assert len(learner_in(tmp_path / "out.json", study("Counter"))._user.returns) == 2


@pytest.mark.slow
def test_a_learner_runs_alone_sets_the_first_policy_and_hands_on_its_last(study, tmp_path):
    game = load_game(load_game(study("Stiff"), {"duration": 1.0}).scenario.as_table())
    first = build_learner(game, None).first().policy
    assert (first["user.gain"], Episode(game).result["updates_accepted"]) == (3, 0)
    nashwire.train(study("Stiff"), 3, tmp_path / "out.json", workers=1)
    np.testing.assert_array_equal(load_policy(tmp_path / "out.json", game)["own"], 8 * first["own"])


@pytest.mark.slow
def test_a_users_game_is_trained_and_evaluated(tmp_path):
    tag, out = ROOT / "examples/tag.toml", tmp_path / "tag.json"
    with pytest.raises(nashwire.InputError, match="no merge method"):
        nashwire.train(tag, out=out, batch=4)
    assert nashwire.train(tag, out=out, workers=1)["matches"] == 100
    before, after = (nashwire.evaluate(tag, 2, policy=policy, workers=1) for policy in (None, out))
    assert after["outcomes"] == {"tagged": 2}
    assert before["statistics"]["ticks"]["mean"] > 59
    assert after["statistics"]["ticks"]["mean"] in (50, 51)  # 5 m at 0.1 m a tick


@pytest.mark.slow
def test_pursuit_is_trained_and_evaluated(tmp_path):
    nashwire.train("pursuit", 2, tmp_path / "gains.json", workers=1)
    keys = {"learner.method": "none"}
    trained = nashwire.evaluate("pursuit", 3, policy=tmp_path / "gains.json", set=keys, workers=1)
    exact = Episode(load_game("pursuit", {"learner.method": "exact"})).result
    assert trained["cost"] == pytest.approx(exact["cost"], rel=1e-3)
    assert 0.4 < trained["statistics"]["captured"]["low"] < trained["statistics"]["captured"]["high"] == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"set": {"learner.method": "exact"}}, "nothing in this scenario learns"),
        ({"rehearse": True}, "--rehearse does not apply"),
        ({"set": {"network.processes": 2}}, "no broker"),
        ({"set": {"external": "evader"}}, "no outside devices"),
        ({"set": {"seed": 2}, "seed": 3}, "both give the seed"),
        ({"time_limit": 0}, "--time-limit"),
        ({"time_limit": 5, "cluster": "tcp://127.0.0.1:1"}, "cannot end a cluster's"),
    ],
)
def test_an_option_without_effect_is_refused(tmp_path, options, message):
    with pytest.raises(nashwire.InputError, match=message):
        nashwire.train("pursuit", out=tmp_path / "out.json", **options)
    assert not list(tmp_path.glob("*out*"))


@pytest.mark.slow
def test_two_policies_are_compared_seed_by_seed_and_agent_by_agent(tmp_path):
    keys, file = {"learner.method": "none", "duration": 1.0}, tmp_path / "half.json"
    game = load_game("pursuit-scattered", keys)
    half = {name: 0.5 * array for name, array in build_learner(game, None).first().policy.items()}
    file.write_text(PolicyFile.of(game, half).model_dump_json())
    found = nashwire.evaluate("pursuit-scattered", 4, policy=file, baseline="none", details=True, set=keys, workers=1)
    games = [load_game("pursuit-scattered", keys, seed=seed) for seed in range(1, 5)]
    ours, theirs = ([Episode(each, policy, compiled=False) for each in games] for policy in (half, None))
    test = stats.ttest_rel(*([episode.result["cost"] for episode in side] for side in (ours, theirs)))
    assert [found["differences"]["cost"][end] for end in ("low", "high")] == pytest.approx(test.confidence_interval())
    returns = [each.rewards(0, episode.trajectory)[:, -1].sum() for each, episode in zip(games, ours, strict=True)]
    assert found["players"]["evader"]["return"]["mean"] == pytest.approx(np.mean(returns))


def test_an_episode_frees_its_record_without_the_garbage_collector():
    gc.disable()
    try:
        episode = Episode(load_game("pursuit", {"duration": 0.2}))
        rows = weakref.ref(episode.trajectory.states.base)
        assert rows() is not None
        del episode
        assert rows() is None
    finally:
        gc.enable()
