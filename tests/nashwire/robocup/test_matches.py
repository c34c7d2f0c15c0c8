import json
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import nashwire
from nashwire import InputError, NashwireError
from nashwire.games.soccer.rcss import series, team, troubles
from nashwire.loading import load_game
from nashwire_games.interface import ACTED
from nashwire_games.rcss.reading import parse_log
from nashwire_games.soccer.network import FEATURE_COUNT, HOLD, INTERCEPT, SKILL_COUNT, arrays_of
from nashwire_games.soccer.state import named
from nashwire_platform.record import Layout
from nashwire_platform.store import Store
from nashwire_schemas.policies import PolicyFile
from support import NASHWIRE
from support.robocup import SERVER, needs_server

ROOT = Path(__file__).parents[3]


def can_isolate():
    return subprocess.run(shlex.join([*series.ISOLATION, "true"]), shell=True, capture_output=True).returncode == 0


needs_namespaces = pytest.mark.skipif(not can_isolate(), reason="this system does not allow user namespaces")


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def ours(folder, name, *options):
    command = shlex.join([*map(str, NASHWIRE), "robocup", "--json", "--team", name, *options])
    return script(folder / f"{name} start.sh", f"exec {command}")


def play(folder, first, second, *options):
    """The command's report, and what each of the last match's teams printed, the left one first."""
    command = [*NASHWIRE, "robocup-matches", first, second, "--server", SERVER, "--logs", folder / "logs", "--json"]
    done = subprocess.run(
        [*command, "--set", "kick_off_wait=30", *options], capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr
    last = max((folder / "logs").iterdir())
    teams = [json.loads((last / f"{side}.txt").read_text().splitlines()[-1]) for side in ("left", "right")]
    return json.loads(done.stdout), teams


@pytest.mark.parametrize(
    ("server", "start", "sets", "cause"),
    [
        ("no-such-server", sys.executable, [], "no-such-server is not a program"),
        (sys.executable, __file__, [], "no executable file"),
        (sys.executable, sys.executable, ["half_time"], "such as half_time=60"),
        (sys.executable, sys.executable, ["port=six"], "from 1 to 65535"),
        (sys.executable, sys.executable, ["game_logging=false"], "game_logging cannot be changed"),
    ],
    ids=["server", "script", "option", "port", "logging"],
)
def test_what_cannot_be_played_is_refused(tmp_path, server, start, sets, cause):
    with pytest.raises(InputError, match=cause):
        series.fixture(server, (tmp_path / start,) * 2, sets, fullstate=False, isolated=False)


def test_a_team_needs_soccer_and_a_name_that_is_only_a_name():
    with pytest.raises(InputError, match="eleven a side"):
        team.play(load_game("pursuit"), None, team.Registration())
    with pytest.raises(InputError, match="1 to 15 letters"):
        team.play(load_game("soccer"), None, team.Registration("a) (bye"))


@pytest.mark.parametrize(
    ("key", "value", "practising"),
    [
        ("behaviours", [{"agent": "left-2", "use": "builtin"}], True),
        ("faults", [{"kind": "deaf"}], True),
        ("external", "left-2", True),
        ("duration", 60, True),
        ("noise", False, True),
        ("player_types", "default", True),
        ("right.style", "press", True),
        ("left.vision", "limited", True),
        ("network.processes", 2, True),
        ("network.lost_after", 2, False),
        ("learner.methods", "adaptive", False),
        ("learner.use", "mine:Learner", False),
    ],
)
def test_a_key_that_cannot_take_effect_on_the_server_is_refused(key, value, practising):
    with pytest.raises(InputError, match=f"{key} has no effect"):
        team.play(
            load_game({"game": "soccer"}, {key: value}), None, team.Registration("a) (bye"), practising=practising
        )


def test_each_trouble_is_its_own_teams():
    output = "Error parsing >(dance 1)<\nSomeone missed a cycle at 2\nSomeone missed a cycle at 4\n"
    clients = {"A_1_1": "12345", "A_1_Coach": "1235", "B_2": "1", "B_3": "12345"}
    commands = "".join(
        f"{time},0\tRecv {name}: (turn 1)(done)\n" for time in "12345" for name in clients if time in clients[name]
    )
    commands += "5,0\tRecv B_3: (dance 1)\n" * 2
    commands += "5,0\tRecv A_1_1: (dash (l 9 0) (r 5 0))(done)\n5,0\tRecv B_3: (dash 9 0)\n"
    assert troubles.two_legged_dashes(commands, ["A_1", "B"]) == [1, 0]
    assert troubles.illegal_commands(output, commands, ["A_1", "B"]) == [0, 2]
    assert troubles.missed_cycles(output, commands, ["A_1", "B"]) == [1, 1]


@pytest.mark.parametrize(
    ("score", "shoot_out", "output", "name"),
    [
        ([2, 1], None, "", "A"),
        ([1, 1], None, "", None),
        ([1, 1], [3, 5], "", "B"),
        ([0, 0], [4, 4], "Left team has won the coin toss!", "A"),
    ],
)
def test_the_winner_wins_by_goals_or_penalties_or_the_toss(score, shoot_out, output, name):
    assert series.winner({"teams": ["A", "B"], "score": score, "shoot_out": shoot_out}, output) == name


@pytest.mark.parametrize(("error", "reason"), [(KeyboardInterrupt, "interrupted"), (NashwireError("gone"), "gone")])
def test_a_series_that_is_cut_short_reports_and_keeps_its_finished_matches(tmp_path, monkeypatch, error, reason):
    match = {"teams": ["A", "B"], "score": [3, 1], "winner": "A", "two_legged_dashes": [7, 0]}
    match |= dict.fromkeys(series.TROUBLES, 0) | {"troubles": {name: [0, 0] for name in series.TROUBLES}}
    monkeypatch.setattr(series, "play_match", Mock(side_effect=[match, match, error]))
    fixture = series.fixture(sys.executable, (Path(sys.executable),) * 2, [], fullstate=False, isolated=False)
    report = series.play(fixture, 5, tmp_path, print)
    assert [report[name] for name in ("matches", "wins", "goals", "two_legged_dashes")] == [2, 2, [6, 2], [14, 0]]
    assert report["errors"] == [f"the series ended after 2 of 5 matches: {reason}"]
    assert [json.loads(file.read_text()) for file in tmp_path.glob("*/result.json")] == [match, match]


def test_the_start_script_finds_nashwire_outside_the_path(tmp_path):
    start = Path(shutil.copytree(ROOT / "examples/robocup", tmp_path / "my clone/examples/robocup")) / "start.sh"
    (programs := tmp_path / "my clone/.venv/bin").mkdir(parents=True)
    script(programs / "nashwire", 'echo "$@"')
    (tools := tmp_path / "tools").mkdir()
    (tools / "dirname").symlink_to(shutil.which("dirname"))
    done = subprocess.run([start, "--team", "A"], env={"PATH": str(tools)}, capture_output=True, text=True)
    assert done.stdout == "robocup --team A\n"


@needs_namespaces
def test_the_server_has_only_loopback_and_its_last_words_are_passed_on(tmp_path):
    server = script(tmp_path / "server", "echo $(tail -n +3 /proc/net/dev | cut -d: -f1) only")
    fixture = series.fixture(str(server), (server, server), [], fullstate=False, isolated=True)
    with pytest.raises(NashwireError, match=r"ended before the kick-off.*'lo only'"):
        series.play(fixture, 1, None, print)


@needs_server
def test_a_script_that_brings_no_team_is_named(tmp_path):
    broken = script(tmp_path / "broken.sh", "echo no formation file")
    with pytest.raises(NashwireError, match=r"broken.sh did not bring eleven players.*no formation file"):
        series.play(series.fixture(SERVER, (broken, broken), [], fullstate=False, isolated=True), 1, None, print)


@needs_server
def test_two_teams_play_on_both_sides_and_one_publishes(tmp_path, serve):
    first, second = ours(tmp_path, "A", "soccer-learning", "--practice"), ours(tmp_path, "B")
    api, watched = serve("platform"), set()
    with ThreadPoolExecutor(1) as thread:
        playing = thread.submit(play, tmp_path, first, second, "--matches", "2", "--fullstate", "--set", "half_time=15")
        while not wait([playing], 0.2).done:
            for run in api.get("/api/runs").json():
                if run["status"] == "running":
                    watched.add(api.get(f"/api/runs/{run['run_id']}/state").json()["state"]["time"])
    report, teams = playing.result()
    assert len(watched) > 2
    assert (report["teams"], [match["side"] for match in report["results"]]) == (["A", "B"], ["left", "right"])
    assert report["ci95"] is not None
    for result in report, *teams:
        assert [result[name] for name in series.TROUBLES] == [0, 0, 0]
    store, run_id = Store(), teams[1]["run_id"]
    live, logged = store.info(run_id).result, store.info(report["results"][1]["run_id"]).result
    assert (live["teams"], live["score"], live["outcome"]) == (["A", "B"], logged["score"][::-1], "time_over")
    assert live["kicks"] == logged["kicks"] > 10
    record = Layout(load_game(store.scenario(run_id))).parts(store.rows(run_id))
    kicked = named(record.states)["players"]["event"][:, :11] == 1
    assert (record.actions[:, :11, 0][kicked] == 4).mean() > 0.9
    assert np.isnan(record.actions[1:, 11:]).all()
    assert (record.presence[1:, :11] == ACTED).mean() > 0.99
    assert store.agents(run_id)[5].round_trip_seconds > 0
    assert record.policies[-1] > 0
    assert store.agents(run_id)[5].policy > 0
    assert nashwire.replay(run_id)["matches"]


@needs_server
def test_a_learner_that_prints_and_exits_fails_the_run_but_not_the_match(tmp_path):
    code = "import nashwire\nclass Bad(nashwire.Learner):\n    def update(self, _): print('hello'); raise SystemExit"
    (tmp_path / "bad.py").write_text(code)
    options = f"soccer --json --practice --set learner.interval=1 --set learner.use={tmp_path}/bad.py:Bad"
    command = f"{shlex.join(map(str, NASHWIRE))} robocup {options} >result; echo $? >status"
    report, _ = play(
        tmp_path,
        script(tmp_path / "a.sh", f"{command}; cat result"),
        ours(tmp_path, "B"),
        "--matches=1",
        "--set=half_time=3",
    )
    result = json.loads((tmp_path / "result").read_text())
    assert "Bad failed at tick 10" in result["errors"][0]
    assert ((tmp_path / "status").read_text(), Store().info(result["run_id"]).status) == ("1\n", "failed")
    assert report["crashes"] == 0


@needs_server
def test_a_match_in_real_time_under_competition_rules(tmp_path):
    options = "--matches", "1", "--set", "synch_mode=false", "--set", "half_time=8"
    report, teams = play(tmp_path, ours(tmp_path, "A"), ours(tmp_path, "B"), *options)
    assert Store().info(report["results"][0]["run_id"]).result["completed_passes"] > 2
    assert [(team["illegal_commands"], team["unreadable_messages"], team["crashes"]) for team in teams] == [
        (0, 0, 0)
    ] * 2


@needs_server
def test_a_draw_is_settled_by_penalties_and_troubles_have_their_team(tmp_path):
    sets = ["half_time=1", "nr_extra_halfs=2", "extra_half_time=1", "kick_off_wait=30", "game_log_version=-1"]
    sets += ["penalty_shoot_outs=true", "pen_nr_kicks=2", "pen_max_extra_kicks=0"]
    idle = script(tmp_path / "idle.sh", shlex.join(["exec", sys.executable, str(ROOT / "tests/support/idle_team.py")]))
    fixture = series.fixture(SERVER, (idle, ROOT / "examples/robocup/start.sh"), sets, fullstate=False, isolated=True)
    report = series.play(fixture, 1, None, print)
    assert report["results"][0]["shoot_out"][0] == 0 < report["results"][0]["shoot_out"][1]
    assert [report[name] for name in ("goals", "wins", "draws", "losses")] == [[0, 0], 0, 0, 1]
    assert report["troubles"] == {name: [1, 0] for name in series.TROUBLES}


@needs_server
def test_a_team_that_leaves_before_the_kick_off_is_not_awaited(tmp_path):
    idle = shlex.join([sys.executable, str(ROOT / "tests/support/idle_team.py")])
    scripts = script(tmp_path / "a.sh", f"timeout 3 {idle}"), script(tmp_path / "b.sh", f"sleep 5; exec {idle} B")
    with pytest.raises(NashwireError, match=r"player \(Idle \d+\) left before the kick-off"):
        series.play(series.fixture(SERVER, scripts, [], fullstate=False, isolated=True), 1, None, print)


@needs_server
def test_a_network_plays_on_the_server(tmp_path):
    """It always goes for the ball, so its team bunches."""
    bias = np.eye(SKILL_COUNT)[HOLD] + np.eye(SKILL_COUNT)[INTERCEPT]
    policy = PolicyFile.of(load_game("soccer"), arrays_of([(np.zeros((SKILL_COUNT, FEATURE_COUNT)), bias)]))
    (tmp_path / "policy.json").write_text(policy.model_dump_json())
    chasing = ours(tmp_path, "A", "--policy", str(tmp_path / "policy.json"))
    _, teams = play(tmp_path, chasing, ours(tmp_path, "B"), "--matches", "1", "--set", "half_time=12")
    rows = named(parse_log(next(tmp_path.glob("logs/*/match.rcg")).read_bytes(), "match.rcg").states)
    rows = rows[(rows["mode"] == 0)]
    gaps = np.hypot(*(rows["players"][axis] - rows["ball"][axis][:, None] for axis in "xy"))
    assert np.median(gaps[:, :11]) < 0.85 * np.median(gaps[:, 11:])
    assert [team[name] for team in teams for name in series.TROUBLES] == [0] * 6


@needs_server
def test_an_unknown_server_option_is_named():
    fixture = series.fixture(SERVER, (Path(sys.executable),) * 2, ["half_tim=1"], fullstate=False, isolated=True)
    with pytest.raises(NashwireError, match="half_tim"):
        series.play(fixture, 1, None, print)
