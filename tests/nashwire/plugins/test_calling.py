"""The forms in which users write a learner's and a behaviour's methods."""

import numpy as np
import pytest

import nashwire
from nashwire.loading import load_game
from nashwire.plugins.host import Host
from nashwire.registry import build_learner
from nashwire.runtime.local import Episode


def told(lesson):
    return {"agents": [0 if lesson is None else len(lesson.agents)]}


@pytest.mark.parametrize(
    ("first", "agents"),
    [
        (lambda self, lesson: told(lesson), 4),
        (lambda self, lesson=None: told(lesson), 4),
        (lambda self, *, lesson=None: told(lesson), 4),
        (lambda self, start=None: told(start), 4),
        (lambda self, start, scale=1: told(start), 4),
        (staticmethod(told), 4),
        (lambda self: told(None), 0),
        (lambda self, count=7: {"agents": [count]}, 7),
    ],
)
def test_first_gets_the_lesson_if_it_asks_for_one(first, agents):
    game = load_game("pursuit", {"learner.use": type("Mine", (nashwire.Learner,), {"first": first})})
    assert build_learner(game, None).first().policy["user.agents"] == agents


@pytest.mark.parametrize(
    "update",
    [
        lambda self, lesson=None: {"tick": [lesson.tick]},
        lambda self, lesson, a=1, b=2: {"tick": [lesson.tick]},
        lambda self, tick, team, experience: {"tick": [tick]},
        lambda self, now, team, reports, **more: {"tick": [now]},
        lambda self, tick, team=None, experience=None: {"tick": [tick + 0 * len(experience.seats)]},
    ],
)
def test_update_is_called_in_the_form_that_it_has(update):
    keys = {"learner.use": type("Mine", (nashwire.Learner,), {"update": update}), "duration": 0.5}
    episode = Episode(load_game("pursuit", keys), compiled=False)
    assert (episode.errors, episode.policy["user.tick"].item() in (40, 50)) == ([], True)


def test_a_behaviour_may_have_attributes_with_the_names_of_optional_methods():
    class Carrier(nashwire.Behaviour):
        def __init__(self):
            self.load, self.save = 0.5, True

    before, after = Host(Carrier(), 1), Host(Carrier(), 1)
    before.behaviour.load = np.float64(2)
    after.load(before.save())
    assert after.behaviour.load == 2
