import re

import numpy as np
import pytest

from nashwire import InputError, NashwireError
from nashwire.games.soccer import sparring
from nashwire.games.soccer.rcss.logs import read_log
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from nashwire_games.rcss.writing import log_lines
from nashwire_games.soccer.rules import RIGHT
from nashwire_platform.learners.soccer.coach import Coach
from support import nashwire_json
from support.soccer import SHARED, needs_shared


def logged(folder, **keys):
    game = load_game("soccer", keys)
    (path := folder / "match.rcg").write_text("\n".join(log_lines(game, Episode(game).trajectory)))
    return path, read_log(path).teams[RIGHT]


def test_a_known_formation_is_found():
    random = np.random.default_rng(1)
    ball = random.uniform(-52, 52, 20_000) + 1j * random.uniform(-34, 34, 20_000)
    homes = np.array([-30, *[-20] * 4, *[0] * 4, 20, 20]) + 1j * np.linspace(-15, 15, 11)
    players = np.tile(homes + 0.4 * ball[:, None] + random.normal(0, 2, (len(ball), 11)), 2)
    shape = sparring.formation(
        sparring.OpenPlay(ball, players, np.ones(players.shape, bool), *np.zeros((4, len(ball))))
    )
    assert shape["lines"] == ["G", *["DF"] * 4, *["MF"] * 4, "FW", "FW"]
    found, balls = (np.array(shape[name]) @ [1, 1j] for name in ("positions", "balls"))
    assert np.abs(found - (homes + 0.4 * balls[:, None])).max() < 2


def test_habits_of_a_made_up_attack_and_defence():
    ball = np.arange(200) * 0.5 - 60 + 10j
    players = np.concatenate([np.tile(ball[:, None] + 3, 11), np.tile(ball[:, None] + 3 + 4j, 11)], axis=1)
    toucher = np.repeat([1, 2, 15, 15], 50)
    deeds = np.arange(200) < [[3], [2], [1]]  # tackles, fouls and goals
    habits = sparring.habits(sparring.OpenPlay(ball, players, np.ones(players.shape, bool), toucher, *deeds))
    near_goals = [100 * 9 / 200, 100 * 50 / 200]  # the ball is within 20 m of one beyond x = 35.2 and -35.2
    assert list(habits.values()) == pytest.approx([600 / 99, 5, 10, 3, 4, 81, 54, -10.25, *near_goals, 27])


def test_fouls_and_goals_are_counted_as_the_referee_did():
    episode = Episode(load_game("soccer", {"right.tuning.foul": 1}))
    play, (left, right) = sparring.open_play(episode.trajectory.states, RIGHT), episode.result["score"]
    assert play.goals.sum() == right - left
    assert (
        play.fouls.sum() + sparring.open_play(episode.trajectory.states, 0).fouls.sum() == episode.result["fouls"] > 0
    )


@pytest.mark.long
def test_a_fitted_partner_plays_and_stands_like_the_team_in_the_log(tmp_path):
    log, team = logged(tmp_path, **{"right.style": "block"})
    out = tmp_path / "partner.toml"
    report = nashwire_json("fit", log, "--team", team.upper(), "--out", out, "--rounds", 1, "--workers", 1)
    assert report["fitted"].keys() == report["logged"].keys()

    def places(play):
        return play.players[np.abs(play.ball) < 20, :11].mean(axis=0)

    wanted = places(sparring.open_play(read_log(log).states, RIGHT))
    fitted, plain = (
        places(sparring.open_play(Episode(load_game(s)).trajectory.states, RIGHT)) for s in (out, "soccer")
    )
    assert np.abs(fitted - wanted).mean() < 0.6 * np.abs(plain - wanted).mean()


@pytest.mark.slow
def test_the_flagged_goalie_is_the_keeper_whatever_its_number(tmp_path):
    log, team = logged(tmp_path, duration=200)
    text, swapped, keeperless = log.read_text(), tmp_path / "swapped.rcg", tmp_path / "keeperless.rcg"
    swapped.write_text(re.sub(r"\(\(([lr]) (11?)\)", lambda found: f"(({found[1]} {12 - int(found[2])})", text))
    play, usual = sparring.logged_play([swapped], team), sparring.logged_play([log], team)
    assert read_log(swapped).goalies == [10, 21]
    assert sparring.formation(play) == sparring.formation(usual)
    assert sparring.habits(play) == sparring.habits(usual)
    assert np.array(sparring.formation(play)["positions"])[:, 0, 0].mean() < -40
    keeperless.write_text(re.sub(r"(\(\(r 1\) \d+) \w+", r"\1 0x1", text))
    with pytest.raises(InputError, match="has no goalie"):
        sparring.logged_play([keeperless], team)


def test_a_trial_match_that_fails_is_no_result(monkeypatch):
    monkeypatch.setattr(Coach, "update", lambda *_: 1 / 0)
    with pytest.raises(NashwireError, match="ZeroDivisionError"):
        sparring._trial("4-4-2", (1, np.zeros(len(sparring.SEARCHED))))


def test_an_unknown_team_and_too_little_play_are_refused(tmp_path):
    log, team = logged(tmp_path, duration=20)
    with pytest.raises(InputError, match=f"no team is called 'nobody'.*{team}"):
        sparring.fit([log], "nobody", 1, 1, print)
    with pytest.raises(InputError, match="Give 1,000 or more"):
        sparring.fit([log], team, 1, 1, print)


@needs_shared
def test_helios_is_seen_to_play_four_three_three():
    shape = sparring.formation(sparring.open_play(read_log(SHARED / "helios_match.rcg.gz").states, RIGHT))
    assert shape["lines"] == ["G", *["DF"] * 4, *["MF"] * 3, *["FW"] * 3]
