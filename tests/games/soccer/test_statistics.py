import gzip
import json
import re

import numpy as np
import pytest

from nashwire_games.soccer import rules
from nashwire_games.soccer.rules import KICK
from nashwire_games.soccer.statistics import Frames, frames_of, statistics
from support.soccer import SHARED, Pitch, needs_shared


def test_a_pass_and_a_goal_are_counted():
    pitch = Pitch((30.5, 0, 0, 0), {1: (30, 0, 0), 2: (40, 0.5, 0), 11: (50, 20, 0), 12: (50, -20, 0)})
    states, received = [pitch.world.state.copy()], None
    while pitch.mode == "play_on":
        commands = {1: [KICK, 50, 0]} if pitch.tick == 0 else {}
        if received is None and abs(pitch.ball.x - 40) < 0.9:
            commands, received = {2: [KICK, 100, 0]}, pitch.ball.x
        pitch.step(commands)
        states.append(pitch.world.state.copy())
    found = statistics(frames_of(np.array(states), [0, 11]))
    counts = [found[name] for name in ("goals", "kicks", "completed_passes", "shots", "shots_on_target", "tackles")]
    assert counts == [1, 2, 1, 1, 1, 0]
    assert found["mean_pass_length"] == pytest.approx(received - 30.5)


def logged_frames(path):
    """A game log's frames, read as the server's format describes them."""
    modes, shows = [], []
    for line in gzip.decompress(path.read_bytes()).decode().splitlines():
        words = re.sub(r"[()]", " ", line).split()
        if words[0] == "playmode":
            name, side = re.fullmatch(r"(.*?)(?:_([lr]))?", words[2]).groups()
            mode = rules.MODES.index(name) if name in rules.MODES else rules.PLAY_ON, side == "r"
        elif words[0] == "show":
            players = []
            for text in re.split(r"\(\([lr] \d+\)", line)[1:]:
                _, flags, *motion = text.split()[:6]
                stamina, counts = (re.search(rf"\({key} ([^)]*)", text)[1].split() for key in "sc")
                players.append([int(flags, 16), *motion, *stamina, counts[0], counts[3], counts[8]])
            modes.append([words[1], *mode, *words[3:7]])
            shows.append(players)
    time, mode, side, *ball = np.array([[float(value) for value in row] for row in modes]).T
    flags, x, y, vx, vy, stamina, _, recovery, capacity, *counters = np.array(shows, dtype=float).transpose(2, 0, 1)
    kicked, caught, tackled = (np.diff(counter, axis=0, prepend=0) > 0 for counter in counters)
    flags = flags.astype(int)
    events = np.select(
        [kicked, caught & (flags & 0x20 == 0), tackled & (flags & 0x3000 == 0x1000), tackled],
        [rules.KICKED, rules.CAUGHT, rules.TACKLE_WON, rules.TACKLE_LOST],
    )
    last = {"stamina": stamina[-1], "recovery": recovery[-1], "capacity": capacity[-1]}
    ball, velocity = ball[0] + 1j * ball[1], ball[2] + 1j * ball[3]
    return Frames(time, mode, side, ball, velocity, events, flags & 0x8 == 0, x + 1j * y, vx + 1j * vy, last, (5, 1))


@needs_shared
def test_a_real_log_gives_the_published_figures():
    expected = json.loads((SHARED / "helios_match_stats.json").read_text())["matches"][3]["play"]
    found = statistics(logged_frames(SHARED / "helios_match.rcg.gz"))
    del expected["score"]
    assert found == {
        name: value if isinstance(value, int) else pytest.approx(value, rel=0.005) for name, value in expected.items()
    }
