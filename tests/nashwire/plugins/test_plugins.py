"""Users' behaviours, learners and games."""

import json
import shutil

import numpy as np
import pytest

import nashwire as package
from nashwire.loading import load_game
from nashwire.registry import build_learner
from nashwire.runtime.local import Episode
from nashwire_platform.store import Store
from support import PURSUIT, ROOT, nashwire, nashwire_json, table

EXAMPLES = ROOT / "examples"
FLAKY = """
import nashwire

class Flaky(nashwire.Behaviour):
    def __init__(self, fail_at=None, answer=None):
        self.fail_at, self.answer = fail_at, answer
        if fail_at == -1:
            raise RuntimeError("no model file")

    def act(self, observation):
        if observation.tick == 0:
            print("thinking")
        if observation.tick == self.fail_at:
            return self.answer or 1 / 0
        return observation.builtin + observation.rng.normal(size=2)

class Doubler(nashwire.Learner):
    def update(self, lesson):
        assert lesson.tick < 200, "too late"
        return {"own": lesson.policy["own"] * (2 if lesson.tick < 100 else float("nan"))}
"""


@pytest.fixture
def flaky(tmp_path):
    (tmp_path / "mine.py").write_text(FLAKY, encoding="utf-8-sig", newline="\r\n")
    text = (PURSUIT / "paper.toml").read_text() + '[[behaviours]]\nagent = "pursuer-2"\nuse = "mine.py:Flaky"\n'
    (tmp_path / "game.toml").write_text(text)
    return tmp_path / "game.toml"


@pytest.mark.slow
def test_a_behaviour_runs_unchanged_in_every_mode_with_faults_and_replay(flaky):
    faults = '--set=faults=[{kind="delay", delay=0.05, loss=0.1}, {agent="pursuer-2", kind="crash", at=0.3, until=0.7}]'
    game = "run", flaky, faults, "--set=duration=1"
    local, lockstep, realtime = (nashwire_json(*game, "--mode", mode) for mode in ("local", "lockstep", "realtime"))
    assert local["digest"] == lockstep["digest"] != nashwire_json(*game, "--set=behaviours.1.use=builtin")["digest"]
    (flaky.parent / "mine.py").unlink()
    assert nashwire_json("replay", realtime["run_id"])["digest"] == realtime["digest"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "shown"),
    [("{fail_at=50}", "1 / 0"), ("{fail_at=-1}", "no model file"), ("{fail_at=5, answer=[1]}", "not 2 finite numbers")],
)
def test_an_exception_is_shown_and_counts_as_a_loss(flaky, spawn, settings, shown):
    digests = set()
    for flag in "--mode=local", "--mode=lockstep", "--set=network.processes=1":
        process = spawn("run", flaky, flag, "--json", f"--set=behaviours.1.settings={settings}")
        assert process.wait() == 1
        assert "Traceback" in process.output
        assert shown in process.output
        result = json.loads(next(line for line in process.output.splitlines() if line.startswith("{")))
        assert [error.split()[0] for error in result["errors"]] == ["pursuer-2"]
        assert result["captured"]
        assert [e.agent for e in Store().events(result["run_id"]) if e.kind == "lost"] == ["pursuer-2"]
        digests.add(result["digest"])
    assert len(digests) == 1


@pytest.mark.slow
def test_mistakes_in_naming_a_plug_in_are_explained(flaky):
    for override, message in [
        ("use=mine.py:Flakey", "has no class called 'Flakey'"),
        ("use=yours.py:Flaky", "cannot be read"),
        ("use=mine.py:Doubler", "must be a subclass of nashwire's Behaviour"),
        ("use=os:system", "no plug-in called 'os:system' is registered"),
        ("settings={fial_at=1}", "does not take these settings"),
    ]:
        assert message in nashwire("run", flaky, f"--set=behaviours.1.{override}", status=2).stderr


def test_a_plug_in_that_has_since_broken_does_not_harm_other_runs(flaky):
    package.register(f"{flaky.parent}/mine.py:Flaky")
    (flaky.parent / "mine.py").write_text("this is no longer Python")
    assert package.run("pursuit", set={"duration": 0.1})["ticks"] == 10


@pytest.mark.slow
def test_a_request_can_name_only_what_was_registered(serve, flaky):
    (flaky.parent / "other.py").write_text(f"open({str(flaky.parent / 'ran')!r}, 'w')")
    api = serve("platform", "--plugin", f"{flaky.parent}/mine.py:Flaky")

    def scenario(use):
        return table(behaviours=[{"agent": "evader", "use": use}], duration=0.3)

    path = f"{flaky.parent}/other.py:Flaky"
    for request in (
        {"scenario": scenario(path)},
        {"scenario": "pursuit", "set": {"learner.use": path}},
        {"scenario": {"game": path}},
    ):
        assert "is registered" in api.post("/api/runs", json=request).json()["detail"]
    assert not (flaky.parent / "ran").exists()
    assert api.await_status(api.start(scenario=scenario("mine:Flaky")), "finished")["ticks"] == 30


@pytest.mark.slow
def test_a_learner_and_its_behaviour_beat_what_the_nash_policy_cannot():
    file = EXAMPLES / "learner.toml"
    local = package.run(file, mode="local")
    assert local["captured"]
    assert not package.run(file, mode="local", set={"learner.use": "builtin"})["captured"]
    assert package.run(file)["digest"] == local["digest"]
    assert Store().decisions(local["run_id"])[-1].facts["evader_acceleration"] == pytest.approx(10**0.5, rel=0.05)


def test_a_learner_is_restored_with_what_it_knew():
    game = load_game(EXAMPLES / "learner.toml", {"duration": 1.0})
    first, second = Episode(game).coordinator.decisions.learner, build_learner(game, None)
    second.load(first.save())
    np.testing.assert_array_equal(second.save()["user/acceleration"], [0.875 * 3, 0.875 * 1])


def test_a_learners_policy_is_checked_scored_and_its_failure_shown(flaky, spawn):
    process = spawn("run", flaky, "--mode=local", "--set=learner.use=mine.py:Doubler", "--set=capture_radius=0")
    assert process.wait() == 1
    assert "Doubler failed at tick 200" in process.output
    assert "too late" in process.output
    decisions = Store().decisions(Store().runs()[0].run_id)
    assert decisions[1].facts["nash_distance"] > 0.9
    assert (decisions[3].version, decisions[3].note[:8]) == (None, "rejected")


@pytest.mark.slow
def test_a_new_game_plugs_in():
    local, lockstep = (nashwire_json("run", EXAMPLES / "tag.toml", "--mode", mode) for mode in ("local", "lockstep"))
    assert (local["outcome"], local["digest"]) == ("tagged", lockstep["digest"])
    assert local["ticks"] in (60, 61)  # 5 ticks before the first policy, then 5.5 m at 0.1 m a tick
    assert nashwire_json("replay", local["run_id"], "--plugin", f"{EXAMPLES}/tag.py:TagKit")["matches"]


@pytest.mark.slow
def test_a_swarm_shares_processes_and_keeps_its_digest(mosquitto):
    game = "run", "pursuit-scattered", "--set=pursuers.1.count=1000", "--set=duration=0.45", "--set=capture_radius=0"
    swarm = nashwire_json(*game, "--set=network.processes=2", "--broker", mosquitto.url)
    assert swarm["digest"] == nashwire_json(*game, "--mode=local")["digest"]
    assert len({agent.pid for agent in Store().agents(swarm["run_id"])}) == 2


@pytest.mark.slow
@pytest.mark.parametrize("game", ["pursuit", "soccer"])
def test_init_writes_a_study_that_runs(tmp_path, game):
    study = tmp_path / "my study"
    nashwire("init", game, study)
    assert "already has scenario.toml" in nashwire("init", game, study, status=2).stderr
    run = "run", study / "scenario.toml", "--mode=local"
    assert nashwire_json(*run)["digest"] != nashwire_json(*run, "--set=behaviours.mine.use=builtin")["digest"]


@pytest.mark.slow
def test_a_soccer_skill_is_replaced_and_the_rest_kept(tmp_path):
    shutil.copy(ROOT / "nashwire/games/soccer/starter/scenario.toml", tmp_path / "game.toml")
    (tmp_path / "controller.py").write_text(
        "import nashwire\n"
        "class Controller(nashwire.Behaviour):\n"
        "    def __init__(self, corner): self.idle = corner == 0\n"
        "    def intercept(self, observation): return ('wait',) if self.idle else observation.builtin\n"
    )
    game = tmp_path / "game.toml", "--set=duration=60"
    builtin = nashwire_json("run", *game, "--mode=local", "--set=behaviours.mine.use=builtin")
    assert nashwire_json("run", *game, "--mode=local")["digest"] == builtin["digest"]
    idle = nashwire_json("evaluate", *game, "--matches=4", "--workers=2", "--set=behaviours.mine.settings.corner=0")
    assert idle["goal_difference"] < 0


def test_a_learners_settings_are_its_own(tmp_path):
    (tmp_path / "tally.py").write_text(
        "import nashwire\n"
        "class Tally(nashwire.Learner):\n"
        "    def __init__(self, counts):\n"
        "        self.total = sum(counts)\n"
        "        counts.clear()\n"
    )
    learner = {"use": package.register(f"{tmp_path}/tally.py:Tally"), "settings": {"counts": [2, 3]}}
    game = load_game(table(learner=learner))
    assert [build_learner(game, None).save()["user/total"] for _ in range(2)] == [5, 5]
