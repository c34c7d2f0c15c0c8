import contextlib
import csv
import gzip
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings

import nashwire
from nashwire import InputError
from nashwire.games.soccer.rcss import logs
from nashwire.reports.exporting import export
from nashwire_games.rcss import reading
from nashwire_games.soccer import rules
from nashwire_games.soccer.state import named
from nashwire_platform.store import Store
from nashwire_platform.store.database import Connection
from support import NASHWIRE
from support.damage import damaged, with_other_numbers
from support.soccer import SHARED, needs_shared

# Right 3 keeps goal. Left 2 kicks, right 3 catches, and left 2 is sent off.
LOG = """ULG6
(server_param (game_log_dir "/a (b)")(half_time 30))
(player_type (id 4)(player_decay 0.45)(kickable_margin 0.8))
(playmode 1 play_on)
(team 1 Reds Blues 0 0)
(show 1 ((b) 40 1 0 0) ((l 2) 4 0x1 39.5 1 0 0 10 -20 (v h 120) (fp 0 0) (s 8000 1 1 130600) (c 0 0 0 0 0 0 0 0 0 0 0 0))\
 ((r 3) 0 0x9 44 1 0 0 180 0 5 6 (v h 60) (fp 0 0) (s 7000 0.9 0.8 99) (f l 2) (c 0 0 0 0 0 0 0 0 0 0 0 0)))
(show 2 ((b) 43 1 2.82 1e-04) ((l 2) 4 0x3 39.5 1 0 0 10 -20 (v h 120) (fp 0 0) (s 8000 1 1 130600) (c 1 0 0 0 0 0 0 0 0 0 0 0))\
 ((r 3) 0 0x9 44 1 0 0 180 0 (v h 60) (fp 0 0) (s 7000 0.9 0.8 99) (c 0 0 0 0 0 0 0 0 0 0 0 0)))
(playmode 3 free_kick_r)
(msg 3 1 "a note)")
(show 3 ((b) 43 1 0 0) ((l 2) 4 0x80001 30 1 0 0 10 -20 (v h 120) (fp 0 0) (s 8000 1 1 130600) (c 1 0 0 0 0 0 0 0 0 0 0 0))\
 ((r 3) 0 0x19 43.4 1 0 0 180 0 (v h 60) (fp 0 0) (s 7000 0.9 0.8 99) (c 0 0 0 1 0 0 0 0 0 0 0 0)))
(playmode 3 time_over)
(team 3 Reds Blues 2 2 4 1 3 2)
"""  # noqa: E501


def _player(side, unum, kind, state, x, body, neck, stamina, kick=0, catch=0):
    shown = {"side": side, "unum": unum, "type": kind, "state": state, "x": x, "y": 1, "vx": 0, "vy": 0, "body": body}
    energy = dict(zip(("stamina", "effort", "recovery", "capacity"), stamina, strict=True))
    return shown | {"neck": neck, "vq": "h", "vw": 120, **energy, "kick": kick, "dash": 0, "catch": catch, "tackle": 0}


def _show(time, ball, left, right):
    (l_state, l_x, kicks), (r_state, r_x, catches) = left, right
    players = [
        _player("l", 2, 4, l_state, l_x, 10, -20, (8000, 1, 1, 130600), kick=kicks),
        _player("r", 3, 0, r_state, r_x, 180, 0, (7000, 0.9, 0.8, 99), catch=catches),
    ]
    return {"show": {"time": time, "ball": dict(zip(("x", "y", "vx", "vy"), ball, strict=True)), "players": players}}


# The same match as the server writes it with game_log_version=-1.
RECORDS = [
    {"version": "19.0.0"},
    {"server_param": {"game_log_dir": "/a (b)", "auto_mode": True, "half_time": 30}},
    {"player_type": {"id": 4, "player_decay": 0.45, "kickable_margin": 0.8}},
    {"playmode": {"time": 1, "mode": "play_on"}},
    {"team": {"time": 1, "l": {"name": "Reds", "score": 0}, "r": {"name": "Blues", "score": 0}}},
    _show(1, (40, 1, 0, 0), (0x1, 39.5, 0), (0x9, 44, 0)),
    _show(2, (43, 1, 2.82, 1e-4), (0x3, 39.5, 1), (0x9, 44, 0)),
    {"playmode": {"time": 3, "mode": "free_kick_r"}},
    {"msg": {"time": 3, "board": 1, "message": "a note}"}},
    _show(3, (43, 1, 0, 0), (0x80001, 30, 1), (0x19, 43.4, 1)),
    {"playmode": {"time": 3, "mode": "time_over"}},
    {
        "team": {
            "time": 3,
            "l": {"name": "Reds", "score": 2, "pen_score": 4, "pen_miss": 1},
            "r": {"name": "Blues", "score": 2, "pen_score": 3, "pen_miss": 2},
        }
    },
]
JSON_LOG = "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]\n"


def parsed(text):
    return reading.parse_log(text.encode(), "log")


@pytest.fixture
def saved(tmp_path):
    def save(data, name="match.rcg"):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / name

    return save


def test_a_log_gives_its_states():
    log = parsed(LOG)
    rows = named(log.states)[1:]
    assert (log.teams, log.half, log.goalies, log.shoot_out) == (("Reds", "Blues"), 300, [13], (4, 3))
    assert not log.truncated
    assert (log.types[1]["decay"], log.types[1]["kick_margin"], log.types[13]["decay"]) == (0.45, 0.8, 0.4)
    assert rows["ball"][1].item()[:4] == (43, 1, 2.82, 0.0001)
    assert rows["players"][0, 13].item()[:11] == (1, 44, 1, 0, 0, 180, 0, 7000, 0.9, 0.8, 99)
    assert rows["players"]["event"][:, [1, 13]].tolist() == [[0, 0], [rules.KICKED, 0], [0, rules.CAUGHT]]
    assert rows[["mode", "side", "kicker", "holder"]].tolist() == [(0, 0, -1, -1), (0, 0, 1, -1), (5, 1, -1, 13)]
    assert rows["players"]["present"].sum(axis=1).tolist() == [2, 2, 1]
    assert (rows["sent_off"][-1], rows["score"][-1].tolist()) == (2, [2, 2])


def test_a_monitors_frame_is_read_from_the_other_side():
    reader = reading.LogReader(mirrored=True)
    assert reader.take(LOG.splitlines()[6].replace("(show 2 ", "(show 2 (pm 6) (tm Reds Blues 3 1) "))
    now = named(reader.state)
    assert (now["mode"], now["side"], now["score"].tolist()) == (rules.KICK_IN, rules.RIGHT, [1, 3])
    assert (reader.teams, now["ball"].item()[:3]) == (("Blues", "Reds"), (-43, -1, -2.82))
    assert now["players"][12].item()[:7] == (1, -39.5, -1, 0, 0, -170, -20)


def test_older_versions_give_the_same_match():
    fifth = LOG.replace("ULG6", "ULG5").replace(" (fp 0 0)", "").replace(" 0))", "))")
    fourth = re.sub(r"(\(s \S+ \S+ \S+) \d+\)", r"\1)", fifth.replace("ULG5", "ULG4"))
    expected = parsed(LOG).states
    assert np.array_equal(parsed(fifth).states, expected)
    named(expected)["players"]["capacity"][:, [1, 13]] = rules.CAPACITY  # version 4 has none
    assert np.array_equal(parsed(fourth).states, expected)


@pytest.mark.parametrize(
    "data",
    [
        "\ufeff" + LOG,
        LOG.replace("\n", "\r\n"),
        LOG.replace("\n", "\r"),
        "\n" + LOG.replace("\n", " \n\n"),
        LOG.rstrip(),
        LOG.replace("a note", "caf\xe9").encode("latin-1"),
        gzip.compress(LOG.encode()),
        LOG.replace("(f l 2)", "(fl 2)"),
        JSON_LOG,
        "\ufeff" + json.dumps(RECORDS, indent=2, sort_keys=True).replace("\n", "\r\n"),
        gzip.compress(json.dumps(RECORDS).encode()),
    ],
    ids=["bom", "crlf", "cr", "blank", "unended", "latin-1", "gzip", "rcgverconv", "json", "indented", "one-line"],
)
def test_however_it_was_saved_a_log_reads_the_same(saved, data):
    log = logs.read_log(saved(data))
    assert np.array_equal(log.states, parsed(LOG).states)
    assert replace(log, states=None) == replace(parsed(LOG), states=None)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "is empty"),
        (b"ULG\x03\x00\x01", "starts with ULG4.*Convert a binary log"),
        ("ULG6\n(playmode 0 before_kick_off)\n", "no frames"),
        (LOG.replace("43 1 2.82", "43 nan 2.82"), "line 7: this frame"),
        (LOG.replace("(l 2) 4 0x3", "(l 12) 4 0x3"), "line 7: this frame"),
        (LOG.replace("free_kick_r", "tea_break"), "line 8: there is no play mode called 'tea_break'"),
        (LOG + LOG, "line 13: a second log"),
        (gzip.compress(LOG.encode())[:-8] + bytes(8), "CRC check failed"),
        ("ULG6" + "\n" * (reading.MAX_LINES + 1), "longer than the limit"),
        ("ULG6\n" + "(show 1)\n" * (reading.MAX_FRAMES + 1), "longer than the limit"),
        (LOG.replace("a note", "a" * reading.MAX_LINE), "line 9: it is longer than the limit"),
        (LOG.replace("(id 4)", "(id 1e9)"), "line 3: a player type's id"),
        (LOG.encode("utf-16"), "save a text log as UTF-8"),
        (JSON_LOG.replace('"vx": 2.82', '"vx": NaN'), "line 8: this frame"),
        (JSON_LOG.replace('"vx": 2.82,', ""), "line 8: this is not a whole record"),
        (JSON_LOG.replace('"board":', '"board"'), "line 10: this is not a whole record"),
        ("[" + '{"show": 1},' * (reading.MAX_FRAMES + 1), "longer than the limit"),
    ],
    ids=[
        "empty",
        "binary",
        "frameless",
        "nan",
        "shirt",
        "mode",
        "two",
        "crc",
        "lines",
        "frames",
        "long",
        "type",
        "utf-16",
        "json-nan",
        "json-key",
        "json-syntax",
        "json-frames",
    ],
)
def test_a_bad_log_is_refused_with_the_cause(saved, data, cause):
    with pytest.raises(InputError, match=f"match.rcg: .*{cause}"):
        logs.read_log(saved(data))


def test_a_log_cut_anywhere_gives_the_frames_before_the_cut():
    whole = parsed(LOG[: LOG.index("(team 3")]).states
    ends = [found.end() for found in re.finditer(r"\(show.*", LOG)]
    for cut in range(ends[0], LOG.index("time_over)")):
        log = parsed(LOG[:cut])
        assert log.truncated
        assert np.array_equal(log.states, whole[: 1 + sum(end <= cut for end in ends)])


def test_a_json_log_cut_anywhere_gives_the_frames_before_the_cut():
    whole = parsed(LOG[: LOG.index("(team 3")]).states
    ends = [found.end() - 1 for found in re.finditer(r'\{"show.*', JSON_LOG)]
    for cut in range(ends[0], JSON_LOG.index("time_over"), 3):
        log = parsed(JSON_LOG[:cut])
        assert log.truncated
        assert np.array_equal(log.states, whole[: 1 + sum(end <= cut for end in ends)])


@given(damaged(LOG) | damaged(JSON_LOG))
def test_any_damage_gives_finite_states_or_a_message(text):
    with contextlib.suppress(InputError):
        assert np.isfinite(parsed(text).states).all()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=with_other_numbers(LOG))
def test_a_log_with_any_numbers_is_stored_and_shown_or_refused(saved, text):
    with contextlib.suppress(InputError):
        run = nashwire.load(nashwire.import_log(saved(text))["run_id"])
        assert run.info.conclusion
        assert json.dumps(run.reader.pictures(run.trajectory.states), allow_nan=False)


@pytest.mark.slow
def test_a_teams_name_stays_text(saved, tmp_path):
    done = subprocess.run([*NASHWIRE, "import", saved(LOG.replace("Reds", "\x1b[2J"))], capture_output=True, check=True)
    assert done.stdout.startswith(b"?[2J 2 : 2 Blues")
    subprocess.run([*NASHWIRE, "plot", "latest", "--format", "svg", "--out", tmp_path / "plots"], check=True)
    roots = {ElementTree.parse(path).getroot().tag for path in (tmp_path / "plots").glob("*.svg")}
    assert roots == {"{http://www.w3.org/2000/svg}svg"}


def test_the_command_says_that_a_log_is_truncated(saved):
    path = saved(gzip.compress(LOG.encode(), 0)[:-250], "cut.rcg.gz")
    done = subprocess.run([*NASHWIRE, "import", path, "--json"], capture_output=True, text=True, check=True)
    result = json.loads(done.stdout)
    assert (result["truncated"], result["cycles"], result["kicks"], result["score"]) == (True, 2, 1, [0, 0])
    assert "cut.rcg.gz is truncated" in done.stderr


def test_an_imported_log_is_a_run_like_another(saved, serve, home):
    run_id = nashwire.import_log(saved(LOG))["run_id"]
    api = serve("platform")
    info, page = api.get(f"/api/runs/{run_id}").json(), api.get(f"/api/runs/{run_id}/trajectory").json()
    assert [info[key] for key in ("game", "mode", "status", "name")] == [
        "soccer",
        "imported",
        "finished",
        "Reds v Blues",
    ]
    assert [state["mode"] for state in page["states"][2:]] == ["play_on", "goalie_catch_ball_r"]
    assert page["states"][1]["players"].keys() == {"left-2", "right-3"}
    assert nashwire.replay(run_id)["matches"]
    with Connection(home / "nashwire.db") as db:
        db.execute("UPDATE chunks SET rows = zeroblob(length(rows))")
    assert not nashwire.replay(run_id)["matches"]
    with pytest.raises(InputError, match="played by rcssserver"):
        nashwire.run(Store().scenario(run_id), mode="local")


def test_an_imported_logs_actions_are_unknown(saved, tmp_path):
    run_id = nashwire.import_log(saved(LOG))["run_id"]
    export(run_id, tmp_path, ["csv", "rcg"], force=True)
    rows = list(csv.DictReader((tmp_path / "states.csv").read_text().splitlines()))
    assert {value for row in rows for name, value in row.items() if name.startswith("action")} == {""}
    assert not {"acted", "wait"} & {value for row in rows for value in row.values()}
    assert (tmp_path / "match.rcg").read_text().count("(c 1 0 0 0 0 0 0 0 0 0 0 0)") == 2


def test_a_killed_import_leaves_nothing(saved):
    program = (
        "import os, sys, nashwire\n"
        "from nashwire_platform.store import writing\n"
        "writing.RunWriter.append_chunk = lambda *_: os.kill(os.getpid(), 9)\n"
        "nashwire.import_log(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", program, saved(LOG)]).returncode == -9
    assert Store().runs() == []


@pytest.mark.slow
@pytest.mark.parametrize("players", [3, 11])
def test_an_exported_match_comes_back_with_its_figures(tmp_path, players):
    played = nashwire.run("soccer", mode="local", set={"duration": 60, "players": players})
    subprocess.run([*NASHWIRE, "export", played["run_id"], "--format", "rcg.gz", "--out", tmp_path], check=True)
    back = nashwire.import_log(tmp_path / "match.rcg.gz")
    assert played["kicks"] > 20
    assert not back["truncated"]
    for name in "score", "cycles", "kicks", "tackles", "tackles_won", "catches", "completed_passes", "shots", "fouls":
        assert back[name] == played[name]
    for name in "mean_pass_length", "mean_player_speed", "mean_ball_speed", "end_stamina", "play_on_share":
        assert back[name] == pytest.approx(played[name], rel=1e-3)


@pytest.mark.skipif(not shutil.which("rcg2txt"), reason="librcsc's tools are not on the PATH")
def test_librcsc_reads_an_export(tmp_path):
    played = nashwire.run("soccer", mode="local", set={"duration": 20})
    (path,) = export(played["run_id"], tmp_path, ["rcg"], force=False)
    done = subprocess.run(["rcg2txt", path], capture_output=True, text=True, check=True)
    balls = np.array(re.findall(r"\(ball (\S+) (\S+)", done.stdout), float)
    assert balls == pytest.approx(
        np.array(named(logs.read_log(path).states)["ball"][["x", "y"]].tolist())[1:], abs=1e-3
    )
    assert len(done.stderr.splitlines()) == 1  # it names the version, and objects to nothing


def test_only_soccer_is_exported(tmp_path):
    with pytest.raises(InputError, match="no 'rcg' here"):
        export(nashwire.run("pursuit", mode="local")["run_id"], tmp_path, ["rcg"], force=False)


@needs_shared
def test_a_real_log_gives_the_published_figures():
    expected = json.loads((SHARED / "helios_match_stats.json").read_text())["matches"][3]["play"]
    found = nashwire.import_log(SHARED / "helios_match.rcg.gz")
    assert {name: found[name] for name in expected} == {
        name: pytest.approx(value, rel=0.005) if isinstance(value, float) else value for name, value in expected.items()
    }
