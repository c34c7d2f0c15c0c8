import re

import pytest

from nashwire_agents.rcss import connection
from nashwire_agents.rcss.coach import OnlineCoach
from nashwire_games.rcss import names, protocol
from nashwire_games.soccer.player_types import top_speed
from support.robocup import Playback, footballer, of_kind, recorded

WELCOME = [*of_kind("server_param"), *of_kind("player_param"), *of_kind("player_type")]
WELCOME = [re.sub(r"\(half_time \d+\)", "(half_time 300)", message) for message in WELCOME]
LINE_UP = [message for message in of_kind("change_player_type") if protocol.read_substitution(message)]
SPEEDS = {number: top_speed(kind) for number, kind in map(names.player_type, of_kind("player_type"))}
FIELDED = dict(map(protocol.read_substitution, LINE_UP))
BENCH = sorted(SPEEDS.keys() - {0, *FIELDED.values()}, key=SPEEDS.get, reverse=True)


def look(time, numbers=range(1, 12), raised=()):
    """In the server's form, with a tackling opponent who points."""
    players = [
        f'((p "nashwire" {number}{" goalie" * (number == 1)}) -3 -37.5 1e-05 0 90 0{" -12" * (number in raised)})'
        for number in numbers
    ]
    others = '((g r) 52.5 0) ((g l) -52.5 0) ((b) 0 0 0 0) ((p "other" 2) 3 -37 0 0 0 0 45 t)'
    return f"(ok look {time} {others} {' '.join(players)})"


def told(listener, *messages):
    for message in messages:
        listener.hear(message)
    return listener


def test_each_player_gets_its_type_once_it_has_joined():
    coach = told(OnlineCoach("nashwire"), *WELCOME)
    assert coach.hear(look(0, [1, 2, 3])) == LINE_UP[:2]
    assert told(coach, *LINE_UP[:2]).hear(look(0)) == LINE_UP[2:]
    assert told(coach, *LINE_UP[2:]).hear(look(0)) == []
    assert len(set(FIELDED.values())) == 10


def test_those_who_ask_are_replaced_at_stoppages_by_the_three_fastest_spare_types():
    coach, made = told(OnlineCoach("nashwire"), *WELCOME, *LINE_UP), []
    assert coach.hear("(hear 1 referee play_on)") == coach.hear(look(4600, raised=[4])) == []
    assert coach.hear("(hear 4700 referee kick_in_l)") == ["(look)"]
    assert coach.hear(look(4700)) == []
    for time, number in zip(range(4700, 5100, 100), (4, 5, 6, 7), strict=True):
        made += coach.hear(look(time, raised=[number]))
        assert told(coach, *made).hear(look(time + 20, raised=[number])) == []
    assert made == [f"(change_player_type {number} {kind})" for number, kind in zip((4, 5, 6), BENCH, strict=False)]


def test_the_slowest_of_those_who_ask_goes_first():
    coach = told(OnlineCoach("nashwire"), *WELCOME, *LINE_UP, "(hear 4700 referee kick_in_l)")
    assert coach.hear(look(4700, raised=[2, 8, 11])) == [f"(change_player_type 8 {BENCH[0]})"]


@pytest.mark.parametrize(
    ("time", "stamina", "asks"),
    [
        (5000, "8000 1 50000", False),
        (5000, "8000 1 20000", True),  # 25,600 of the 45,000 that the rest of the match takes
        (5000, "8000 1 -1", False),
        (5000, "900 0.5 90000", True),
        (2900, "900 0.5 0", False),
        (5990, "6000 1 0", False),
        (6500, "900 0.5 90000", True),
    ],
)
def test_a_player_raises_an_arm_if_a_substitute_would_be_faster(time, stamina, asks):
    body = re.sub(r"\d+ (.*?)\(stamina [^)]*\)", rf"{time} \1(stamina {stamina})", of_kind("sense_body")[-1], count=1)
    player = told(footballer(), *WELCOME, *LINE_UP, body)
    assert ("(pointto" in player.act()) == asks
    assert "(pointto" not in told(player, *(f"(change_player_type 2 {kind})" for kind in BENCH[:3]), body).act()


def test_a_player_learns_a_substitutes_type():
    player = told(footballer(), *WELCOME, *LINE_UP, f"(change_player_type 4 {BENCH[0]})", "(change_player_type 5)")
    speeds = [top_speed(kind) for kind in player._world["bodies"]["kind"]]
    assert speeds[3:5] == [SPEEDS[BENCH[0]], SPEEDS[FIELDED[4]]]


def test_over_udp_the_coach_never_opens_its_eye_and_says_each_refusal_once(caplog, monkeypatch):
    monkeypatch.setattr(connection, "LOOK_SECONDS", 60.0)
    refusals = ["(warning no_subs_left)", "(warning cannot_sub_while_playon)"] * 2
    script = [None, *WELCOME, look(0, [1, 2]), None, *refusals, "(hear 9 referee time_over)", None, None]
    server = Playback([recorded()[0], *script])
    link = connection.join("127.0.0.1", server.port, "nashwire")
    with link.socket:
        connection.advise(link, OnlineCoach("nashwire"))
    server.join(10)
    assert [sent.rstrip("\0") for sent in server.heard[1:]] == ["(look)", LINE_UP[0], "(look)", "(bye)"]
    assert caplog.messages == ["The server refused a player's type: (warning no_subs_left)"]
