"""Soccer through the `nashwire` command, with real processes and the embedded broker."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from nashwire_games.soccer.orders import SHOOT, default_policy
from nashwire_schemas.policies import PolicyFile

NASHWIRE = Path(sys.executable).with_name("nashwire")


@pytest.fixture(autouse=True)
def _own_store(tmp_path, monkeypatch):
    monkeypatch.setenv("NASHWIRE_HOME", os.fspath(tmp_path))


def nashwire(*arguments):
    done = subprocess.run([NASHWIRE, *arguments, "--json"], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
def test_twenty_two_processes_play_the_local_match(tmp_path):
    scenario = tmp_path / "match.toml"
    scenario.write_text(
        'game = "soccer"\nduration = 30\nright.vision = "limited"\n'
        'faults = [{agent = "left-1", kind = "crash", at = 3, until = 12},'
        '{agent = "right-11", kind = "crash", at = 8}]'
    )
    local, networked = (nashwire("run", scenario, "--mode", mode) for mode in ("local", "lockstep"))
    assert local["digest"] == networked["digest"] == nashwire("replay", networked["run_id"])["digest"]
    assert local["kicks"] > 20


@pytest.mark.slow
def test_a_match_outlives_a_killed_player_and_replays():
    def is_python(process):  # the embedded Mosquitto is a grandchild too
        return process.name().startswith("python")

    command = [NASHWIRE, "run", "soccer", "--mode", "realtime", "--set", "players=2", "--set", "duration=5"]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as run:
        while len(players := [one for child in run.children() for one in child.children() if is_python(one)]) < 4:
            assert run.poll() is None
            time.sleep(0.1)
        time.sleep(2.0)
        min(players, key=lambda player: player.pid).kill()
        said = run.communicate(timeout=60)[0]
    assert run.returncode == 0
    assert "Lost at some time: " in said
    assert nashwire("replay", said.split()[-1])["digest"] in said


@pytest.mark.slow
def test_evaluate_takes_a_style_or_a_policy_file_as_the_opponent(tmp_path):
    shy = default_policy(11)
    shy["bias"][0, :, SHOOT] = -1000
    (tmp_path / "shy.json").write_text(PolicyFile.labelled("soccer", shy, {}).model_dump_json())
    common = ["evaluate", "soccer", "--matches", "6", "--workers", "1", "--opponent"]
    assert nashwire(*common, tmp_path / "shy.json")["goal_difference"] > 0
    assert nashwire(*common, "Block", "--policy", tmp_path / "shy.json")["goals_per_match"] < 2
    refused = subprocess.run([NASHWIRE, *common, "blok"], capture_output=True, text=True)
    assert (refused.returncode, "balanced, press" in refused.stderr) == (2, True)
