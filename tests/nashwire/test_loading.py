import re

import pytest

from nashwire import InputError
from nashwire.loading import load_game
from nashwire_schemas.overrides import parse_override
from support import PURSUIT, table

PAPER = (PURSUIT / "paper.toml").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("capture_radius", "capture_raduis", "capture_raduis is not a known key. Did you mean capture_radius?"),
        ("interval", "intervall", "learner.intervall is not a known key. Did you mean interval?"),
        ("[evader]", "[evador]", "evador is not a known key. Did you mean evader?"),
        ("[10, 0, 0, 3]", "[10, 0, 0]", "pursuers.2.state has 3 entries, but A is 4 x 4. Give it 4"),
        ("[10, 0, 0, 3]", "[10, nan, 0, 3]", "pursuers.2.state.2 is NaN"),
        ("R = 1.0", "R = nan", "evader.R is NaN"),
        ("R = 1.0", "R = [1, 2, 3]", "evader.R has 3 entries"),
        ("R = 1.0", "R = [[1, 2], [0, 1]]", "evader.R is not symmetric"),
        ("R = 1.0", "R = 0", "evader.R has the eigenvalue 0"),
        ("R = 1.0", 'R = "one"', "evader.R is the text 'one'"),
        ("R = 1.0", "", "evader.R is missing"),
        ("Q = [1, 1, 0, 0]", "Q = [1, -1, 0, 0]", "Q has the eigenvalue -1"),
        ("[1.0, 0.0], [0.0, 1.0]]", "[1.0, 0.0]]", "dynamics.B has 3 rows of 2 numbers. Give it 4 rows of 2"),
        ("dt = 0.01", "dt = inf", "dt is inf, but should be a finite number"),
        ("dt = 0.01", "dt = 0,01", "this is not valid TOML"),
        ("duration = 20.0", "duration = 1e6", "duration: 100,000,000 ticks would make a record of"),
        ("dt = 0.01", "dt = true", "dt is true, but should be a number"),
        ('"adp"', "\u201cadp\u201d", "Type a plain character in place of the left double quotation mark"),
        ("dt = 0.01", "dt =\xa00.01", "in 'dt =\\xa00.01'. Type a plain character in place of the no-break space"),
        pytest.param(PAPER, "", "the file is empty", id="empty"),
        (
            '"adp"',
            '"sarsa"',
            "learner.method is the text 'sarsa', but should be 'adp', 'q', 'sysid', 'neural', 'paper'",
        ),
        ('game = "pursuit"', 'game = "chess"', "there is no game called 'chess'"),
        ('game = "pursuit"', "", "game is missing"),
        ("[evader]", '[[faults]]\nkind = "crash"\nagent = "pursuer-9"\n[evader]', "no agent is called 'pursuer-9'"),
        ("[evader]", '[[faults]]\nkind = "delay"\n[evader]', "faults.1: a delay fault needs its amount"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key(tmp_path, old, new, message):
    file = tmp_path / "mine.toml"
    file.write_text(PAPER.replace(old, new))
    with pytest.raises(InputError, match=f"^{re.escape(str(file))}: .*{re.escape(message)}"):
        load_game(file)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "  \n\n").encode(),
        lambda text: text.upper().encode(),
        lambda text: text.lower().encode(),
    ],
)
def test_a_file_as_people_save_it_is_the_same_scenario(tmp_path, save):
    (tmp_path / "paper.toml").write_bytes(save(PAPER))
    assert load_game(tmp_path / "paper.toml").scenario == load_game(PURSUIT / "paper.toml").scenario


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf16_is_refused_with_its_cause(tmp_path, encoding):
    (tmp_path / "wide.toml").write_text(PAPER, encoding=encoding)
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        load_game(tmp_path / "wide.toml")


@pytest.mark.parametrize(
    ("formation", "message"),
    [
        ({"lines": ["G"]}, "left.formation.lines is ['G'], but should have 11 or more entries"),
        ({"line": []}, "left.formation.line is not a known key. Did you mean lines?"),
        (3, "left.formation is 3, but should be"),
        ("a\0.conf", "no file can have this name"),
    ],
)
def test_a_key_with_several_forms_is_named_plainly(formation, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_game("soccer", {"left.formation": formation})


def test_a_weight_is_a_number_a_diagonal_or_a_matrix():
    games = [load_game("pursuit", {"evader.R": R}) for R in (2, [2, 2], [[2, 0], [0, 2]])]
    assert len({game.linear.nash.value(game.starts) for game in games}) == 1


def test_overrides_reach_entries_by_number_name_or_star():
    texts = ["faults.wifi.delay=0.2", "pursuers.*.R=0.2", "pursuers.2.state=[1, 2, 3, 4]", "learner.method=paper"]
    base = table(faults=[{"name": "wifi", "kind": "delay", "delay": 0.1}])
    scenario = load_game(base, dict(map(parse_override, texts))).scenario
    assert (scenario.faults[0].delay, scenario.learner.method) == (0.2, "paper")
    assert [(p.R, p.state[0]) for p in scenario.pursuers] == [(0.2, 3), (0.2, 1), (0.2, 2)]
    with pytest.raises(InputError, match=r"there is no entry 'lan' to change\. The entries are: wifi"):
        load_game(base, {"faults.lan.delay": 1})


def test_the_limits_on_a_team():
    assert len(load_game(table(pursuers=[{"R": 0.1, "count": 1000}])).agents) == 1001
    assert len(load_game(table(pursuers=[{"R": 0.1, "count": 99}, {"R": [0.1, 0.2]}])).agents) == 101
    with pytest.raises(InputError, match="1,001 are more than the limit of 1,000"):
        load_game(table(pursuers=[{"R": 0.1, "count": 1000}, {"R": 0.1}]))
    with pytest.raises(InputError, match="404 stacked states, and the limit is 400"):
        load_game(table(pursuers=[{"R": 0.1, "count": 100}, {"R": [0.1, 0.2]}]))


def test_a_stored_scenario_loads_as_itself():
    faults = [{"kind": "crash", "agent": ["evader"], "at": 1}, {"kind": "loss", "loss": 0.1}]
    scenario = load_game(table("orbit", faults=faults)).scenario
    assert load_game(scenario.as_table()).scenario == scenario
