import json
import re
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from nashwire import InputError
from nashwire.games.soccer.rcss import entry, series
from nashwire.games.soccer.rcss.team import Registration
from nashwire.loading import load_game
from nashwire_agents.rcss import entrant
from nashwire_games.rcss.reading import parse_log
from support import NASHWIRE
from support.robocup import SERVER, needs_server, recorded


def scripts(folder, name="alpha", country="none", port=6000):
    (folder / "bin").mkdir(parents=True)
    entry.write_scripts(folder, load_game("soccer-trained"), None, Registration(name, port=port), country)
    return folder


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """An entry, moved from where it was made."""
    made = tmp_path_factory.mktemp("made") / "entry"
    subprocess.run([*NASHWIRE, "robocup-entry", made, "--team", "alpha"], check=True, timeout=900)
    return made.rename(tmp_path_factory.mktemp("moved") / "my team")


def test_the_league_manager_reads_names_as_text(tmp_path):
    found = yaml.safe_load((scripts(tmp_path, "007", 'no: "x"\n- y') / "team.yml").read_text())
    assert found == {"name": "007", "country": 'no: "x"\n- y'}


def test_changed_orders_are_refused_until_their_checksum_is_removed(tmp_path):
    file = scripts(tmp_path) / entrant.ORDERS
    sound = file.read_text()
    for text in re.sub(r"(\.\d{5})\d", r"\1", sound, count=1), sound.replace('"alpha"', '"beta"'), sound[:-9], "[]":
        file.write_text(text)
        with pytest.raises(SystemExit, match=r"error: .*team\.json"):
            entrant.main(tmp_path, [])
    orders = json.loads(sound)
    file.write_text(json.dumps(orders, indent=2, sort_keys=True))
    del orders["checksum"]
    assert entrant.read_orders(tmp_path) == orders
    file.write_text(json.dumps(orders | {"team": "beta"}))
    assert entrant.read_orders(tmp_path)["team"] == "beta"


def test_start_all_starts_twelve_and_fails_if_one_does(tmp_path):
    program = scripts(tmp_path / "my team") / "bin/player"
    program.write_text('#!/bin/sh\necho "$@"; [ $2 != 7 ]')
    program.chmod(0o755)
    done = subprocess.run([tmp_path / "my team/start-all", "pitch"], capture_output=True, text=True)
    assert (set(done.stdout.splitlines()), done.returncode) == ({f"pitch {number}" for number in range(1, 13)}, 1)


def test_kill_ends_only_its_own_entry(tmp_path):
    folders = [scripts(tmp_path / name) for name in ("my team", "other")]
    ours, theirs = (subprocess.Popen([shutil.copy("/bin/sh", each / "bin/player")], stdin=-1) for each in folders)
    with ours, theirs:
        subprocess.run([folders[0] / "kill"], check=True)
        assert (ours.wait(10), theirs.poll()) == (-signal.SIGTERM, None)


def test_a_bad_entry_is_refused_and_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="exists"):
        entry.build(tmp_path, load_game("soccer"), None, Registration(), "", print)
    with pytest.raises(InputError, match="1 to 15 letters"):
        entry.build(tmp_path / "new", load_game("soccer"), None, Registration("a b"), "", print)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("number", "refusal", "welcome", "greetings"),
    [
        (1, "no_more_team_or_player_or_goalie", "(init r 7 before_kick_off)", [" (goalie)", ""]),
        (12, "no_such_team", "(init r ok)", ["", ""]),
    ],
)
def test_clients_may_start_in_any_order(tmp_path, number, refusal, welcome, greetings):
    with socket.socket(type=socket.SOCK_DGRAM) as server, ThreadPoolExecutor(1) as thread:
        server.bind(("127.0.0.1", 0))
        server.settimeout(300)
        orders = entrant.read_orders(scripts(tmp_path))
        orders |= dict.fromkeys(("port", "coach_port"), server.getsockname()[1])
        report = thread.submit(entrant.take_part, "127.0.0.1", number, orders)
        for answer, greeting in zip((f"(error {refusal})", welcome), greetings, strict=True):
            heard, client = server.recvfrom(999)
            assert heard.decode() == f"(init alpha (version 19){greeting})\0"
            server.sendto(answer.encode(), client)
        for message in *recorded()[1:21], "(hear 9 referee time_over)":
            server.sendto(message.encode(), client)
        assert report.result(60).get("number", 7) == 7


@pytest.mark.slow
def test_a_built_entry_plays_in_an_empty_environment_without_compiling(built):
    """Its cache is complete if a second `--compile` adds nothing to it."""
    code = {file: file.read_bytes() for file in built.glob("compiled/*/*.nb?")}
    subprocess.run([built / "bin/player", entrant.COMPILE], env={}, check=True)
    assert code == {file: file.read_bytes() for file in built.glob("compiled/*/*.nb?")}
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(60)
        orders = entrant.read_orders(built)
        entrant.write_orders(built, orders | {"port": server.getsockname()[1]})
        with subprocess.Popen([built / "start", "127.0.0.1", built, "7", "default"], env={}, stdout=-1) as player:
            client = server.recvfrom(999)[1]
            entrant.write_orders(built, orders)
            for message in recorded()[:200]:
                server.sendto(message.encode(), client)
                while message == "(think)" and b"(done)" not in server.recv(999):
                    pass
            server.sendto(b"(hear 9 referee time_over)", client)
            assert json.loads(player.communicate(timeout=60)[0])["number"] == 7


@needs_server
def test_an_entry_plays_on_the_server_and_its_coach_replaces_the_tired(built, tmp_path):
    """With these settings everyone tires, and a draw leads to a break at which the coach can act."""
    other = shutil.copytree(built, tmp_path / "other", symlinks=True)
    entrant.write_orders(other, entrant.read_orders(built) | {"team": "beta"})
    sets = ["half_time=10", "kick_off_wait=30", "nr_extra_halfs=2", "extra_half_time=3"]
    sets += ["effort_dec_thr=1", "effort_dec=0.1", "effort_inc=0"]
    fixture = series.fixture(SERVER, (built / "start-all", other / "start-all"), sets, fullstate=False, isolated=True)
    report = series.play(fixture, 1, tmp_path / "logs", print)
    assert [report[name] for name in series.TROUBLES] == [0, 0, 0]
    types = parse_log((tmp_path / "logs/001/match.rcg").read_bytes(), "match.rcg").types
    assert len({tuple(kind.values()) for kind in types[:11]}) == 11
    said = (tmp_path / "logs/001/left.txt").read_text()
    assert "refused" not in said
    assert re.search(r'"substitutions_left": [012]', said) or any(report["goals"])
