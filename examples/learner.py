"""A learner and a behaviour that work together: nashwire run learner.toml"""

import numpy as np

import nashwire


class Forecaster(nashwire.Learner):
    """Keeps a running mean of the evader's acceleration."""

    def __init__(self, memory=0.5):
        self.memory, self.acceleration = memory, np.zeros(2)

    def update(self, lesson):
        evader = lesson.seats == len(lesson.agents) - 1
        if not evader.any():
            return None
        self.acceleration = self.memory * self.acceleration + (1 - self.memory) * lesson.actions[evader].mean(axis=0)
        lesson.facts["evader_acceleration"] = np.linalg.norm(self.acceleration)
        return {"acceleration": self.acceleration}


class Anticipator(nashwire.Behaviour):
    """Plays the built-in policy, and matches the evader's acceleration on top."""

    def act(self, observation):
        return observation.builtin + observation.learned.get("acceleration", 0.0)
