"""One agent that does not move or report as the others do must not spoil the team's policy."""

from dataclasses import replace

import numpy as np
import pytest

from nashwire.loading import load_game
from nashwire.registry import build_learner
from nashwire.runtime.local import Episode
from nashwire_games.learner import Learner, run_update


class Misinformed(Learner):
    """The scenario's learner, with one seat's reports altered from a tick on."""

    def __init__(self, game, seat, since, bias, gain):
        self.inner, self.fault = build_learner(game, None), (seat, since, bias, gain)

    def first(self):
        return self.inner.first()

    def update(self, lesson):
        seat, since, bias, gain = self.fault
        struck = ((lesson.seats == seat) & (lesson.ticks >= since))[:, None]
        sensed = lesson.sensed + struck * np.array([0, 0, bias, 0])
        told = lesson.experience._replace(sensed=sensed, actions=lesson.actions / np.where(struck, gain, 1))
        return run_update(self.inner, replace(lesson, experience=told))


@pytest.mark.long
@pytest.mark.parametrize("method", ["adp", "sysid"])
@pytest.mark.parametrize(("bias", "gain"), [(0.05, 1), (0, 0.7)])
@pytest.mark.parametrize(("seat", "since"), [(1, 0), (0, 100), (3, 0)])
@pytest.mark.parametrize(("sigma", "limit"), [(0, 1e-4), (0.001, 0.003), (0.01, 0.02)])
def test_a_biased_sensor_or_a_weak_actuator_is_outvoted(method, bias, gain, seat, since, sigma, limit):
    game = load_game("pursuit", {"capture_radius": 0, "noise.sensor": sigma, "learner.method": method})
    result = Episode(game, learner=Misinformed(game, seat, since, bias, gain)).result
    assert result["nash_distance"] < limit
