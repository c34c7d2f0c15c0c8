"""matches.py whole|faults|limited|skill|one|eleven: our soccer simulator's cycles per CPU-second."""

import itertools
import sys
from importlib.resources import files

from pacing import rate

import nashwire
from nashwire.loading import load_game
from nashwire.runtime.local import Episode

SEEDS = itertools.count()


class Watchful(nashwire.Behaviour):
    """Looks at the ball in every cycle."""

    def act(self, observation):
        return observation.builtin if observation.ball.age < 1 else ("turn", 30)


def play(scenario, matches, keys):
    """What a worker of `evaluate` does for each match."""
    return sum(Episode(load_game(scenario, keys, seed=next(SEEDS))).summary["ticks"] for _ in range(matches))


def watching(agent):
    return {"behaviours": [{"agent": agent, "use": f"{__file__}:Watchful"}]}


WORK = {
    "whole": ("soccer", 10, {}),
    "faults": ("soccer", 5, {"faults": [{"kind": "delay", "delay": 0.1, "loss": 0.1}]}),
    "limited": ("soccer", 2, {"left.vision": "limited"}),
    "skill": (files("nashwire.games.soccer") / "starter/scenario.toml", 5, {"duration": 600}),
    "one": ("soccer", 3, watching("left-9")),
    "eleven": ("soccer", 2, watching("left-*")),
}

if __name__ == "__main__":
    scenario, matches, keys = WORK[sys.argv[1]]
    play(scenario, 1, keys | {"duration": 1})
    print(rate(lambda: play(scenario, matches, keys), warm=False))
