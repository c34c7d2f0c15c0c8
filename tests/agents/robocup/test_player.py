import json
import math
import re
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nashwire_agents.rcss import connection
from nashwire_agents.rcss.referee_state import RefereeState
from nashwire_agents.rcss.shoot_out import part_of
from nashwire_games.rcss import names, protocol
from nashwire_games.soccer import rules
from nashwire_schemas.errors import InputError, PeerError
from support.robocup import Playback, footballer, of_kind, recorded, unaided

NUMBER = r"-?\d+\.\d\d"
LEGAL = re.compile(
    rf"(\((dash|kick|move) {NUMBER} {NUMBER}\)|\((turn|catch) {NUMBER}\)|\(tackle {NUMBER} off\)"
    rf"|\(dash \(l {NUMBER} {NUMBER}\) \(r {NUMBER} {NUMBER}\)\))?\(turn_neck {NUMBER}\)(\(pointto 1 0\))?"
    r'(\(change_view (narrow|normal|wide)\))?(\(attentionto (off|our \d+)\))?(\(say "[-\w+*/?<>.]{10}"\))?'
)


def errors_of(sent):
    """Follow the recorded match on the messages that `sent` lets through. Gives each cycle's errors."""
    player, errors = footballer(), []
    tracker, players = player.tracker, player.tracker["players"]
    for message in recorded()[1:]:
        if message.startswith("(fullstate"):
            ball, table = protocol.read_fullstate(message)
        if not message.startswith("["):
            player.hear(sent(message))
            continue
        assert LEGAL.fullmatch(player.act())
        done = tracker["sent"]
        *done["action"][:], done["rotation"], done["kick_x"], done["kick_y"] = json.loads(message)
        if player.referee.mode == rules.PLAY_ON:
            true = np.roll(table[np.argsort(table[:, 0])], 11, axis=0)
            gaps = np.linalg.norm(true[:, 4:6] - players["means"][:, :2], axis=1)
            turn = abs(math.remainder(true[6, 8] - players["body"][6], 360))
            guess = tracker["ball"]["means"]
            near = np.linalg.norm(true[:, 4:6] - true[6, 4:6], axis=1) < 20
            errors.append(
                [gaps[6], turn, math.dist(ball[:2], guess[:2]), math.dist(ball[2:], guess[2:]), gaps[near].mean()]
            )
    assert player.tally.cycles > 200
    assert (player.tally.missed_cycles, player.tally.unreadable_messages) == (0, 0)
    return np.array(errors)


def test_with_fullstate_the_belief_is_the_truth():
    assert errors_of(lambda message: message).max() == 0


def test_without_fullstate_the_belief_is_near_the_truth():
    errors = errors_of(unaided)
    assert errors[:, 0].max() < 0.3
    assert (np.median(errors, axis=0) < [0.06, 0.2, 0.25, 0.1, 2.5]).all()


def test_what_team_mates_say_improves_the_ball():
    deaf = errors_of(lambda message: "" if " our " in message else unaided(message))
    assert errors_of(unaided)[:, 2].mean() < 0.7 * deaf[:, 2].mean()


def test_a_missed_cycle_and_a_refused_command_are_counted():
    player = footballer()
    for message in (
        *of_kind("sense_body")[-3:],
        of_kind("sense_body")[-1],
        "(error illegal_command_form)",
        "(sense_body",
    ):
        player.hear(message)
    assert vars(player.tally) == {"cycles": 3, "missed_cycles": 1, "illegal_commands": 1, "unreadable_messages": 1}


@pytest.mark.parametrize("sent", [unaided, lambda message: message], ids=["eyes", "fullstate"])
@pytest.mark.parametrize("shirt", [1, 7, 11])
def test_every_call_gets_legal_commands(sent, shirt):
    player = footballer(f"(init r {shirt} before_kick_off)")
    calls = [call for call in names.PLAY_MODES[1:] if call != "time_over"]
    calls += ["goalie_catch_ball_l", "goalie_catch_ball_r", "yellow_card_r_7", "red_card_r_2", "half_time", "goal_r_3"]
    for message in recorded()[1:]:
        if message == "(think)":
            assert LEGAL.fullmatch(player.act())
            player.hear(f"(hear 1 referee {calls[int(player.time) // 3 % len(calls)]})")
        elif not message.startswith("["):
            player.hear(sent(message))
    assert not player.finished
    player.hear(f"(hear 1 referee red_card_r_{shirt})")
    assert player.finished


@pytest.mark.parametrize("sent", [unaided, lambda message: message], ids=["eyes", "fullstate"])
@given(seed=st.integers(0))
def test_damaged_messages_never_lead_to_an_illegal_command(sent, seed):
    random = Random(seed)
    player, first = footballer(), random.randrange(len(recorded()) - 60)
    for message in map(sent, [*recorded()[1:21], *recorded()[first : first + 60]]):
        if message.startswith("["):
            assert LEGAL.fullmatch(commands := player.act()) or not commands
        elif random.random() < 0.5:
            player.hear(message)
        else:
            at = random.randrange(len(message) + 1)
            new = random.choice(["", "0", "-", "e99", "999999", "nan", ")", "(", " ", '"', "é"])
            player.hear(message[:at] + new + message[at + random.choice([0, 1, 5, 9999]) :])


def test_the_referee_is_understood():
    referee = RefereeState()
    for call in "goal_r_2", "red_card_l_4", "goalie_catch_ball_l", "free_kick_l":
        referee.hear(call)
    assert (referee.score, referee.sent_off, referee.mode, referee.held) == ([0, 2], {3}, rules.FREE_KICK, True)
    for call in "goalie_catch_ball_r", "back_pass_r":
        referee.hear(call)
    assert (referee.mode, referee.side, referee.held) == (rules.BACK_PASS, rules.RIGHT, False)


def test_a_shoot_out_has_a_new_taker_each_time_and_the_rest_where_the_referee_wants_them():
    referee, takers = RefereeState(), []
    referee.hear("red_card_l_10")
    referee.hear("penalty_onfield_r")
    for _ in range(4):
        for call in "penalty_setup_l", "penalty_ready_l", "penalty_taken_l":
            referee.hear(call)
        ours, theirs = ([part_of(referee, side, shirt) for shirt in range(11)] for side in range(2))
        takers += [shirt + 1 for shirt, part in enumerate(ours) if part == (rules.LEFT, None)]
        assert theirs[0] == (rules.RIGHT, None)
        assert all(math.hypot(*part.place) < 8.5 for part in ours[1:] + theirs[1:] if part.place)
        assert ours[0].place > (51, 19)
    assert takers == [11, 9, 8, 7]


@pytest.mark.parametrize("synchronous", [True, False])
def test_a_player_answers_each_cycle_once_over_udp(synchronous):
    script = [recorded()[0], None]
    for message in recorded()[1:]:
        if message.startswith("["):
            script.append(None)
        elif message != "(think)" or synchronous:
            script.append(message.replace("(synch_mode 1)", f"(synch_mode {synchronous:d})"))
        if script.count(None) == 20:
            break
    server = Playback([*script, "(hear 9 referee time_over)", None])
    link = connection.join("127.0.0.1", server.port, "nashwire", goalie=True)
    with link.socket:
        connection.play(link, footballer(link.answer), lambda: None)
    server.join(10)
    assert server.heard[:2] == ["(init nashwire (version 19) (goalie))\0", "(ear (off opp))\0"]
    assert all(LEGAL.fullmatch(sent.removesuffix("(done)\0" if synchronous else "\0")) for sent in server.heard[2:-1])
    assert (len(server.heard), server.heard[-1]) == (22, "(bye)\0")


def test_a_refusal_and_a_server_that_goes_are_explained():
    with pytest.raises(InputError, match="no_more_team_or_player"):
        connection.join("127.0.0.1", Playback(["(error no_more_team_or_player)"]).port, "nashwire")
    server = Playback([recorded()[0]])
    link = connection.join("127.0.0.1", server.port, "nashwire")
    server.join(10)
    with link.socket, pytest.raises(PeerError, match="is gone"):
        connection.play(link, footballer(), lambda: None)
