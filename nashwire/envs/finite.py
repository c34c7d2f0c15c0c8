"""Keeps observations finite in a game whose state can grow without bound."""

import numpy as np

from nashwire.envs.engine import Engine
from nashwire_games.interface import Mask
from nashwire_platform.runtime.batch import ONLINE, Step

DIVERGED = "diverged"


class FiniteObservations:
    """Remembers what the agents last observed. One infinite or huge number would ruin a running mean for good."""

    def __init__(self, engine: Engine) -> None:
        self._diverged = engine.outcomes.index(DIVERGED)
        self._seen = engine.new_step().observations  # a copy, since the caller may change those that it is given

    def begin(self, step: Step, only: Mask | None) -> None:
        """Remember the first observations of every environment, or of those in `only`."""
        begun = slice(None) if only is None else np.flatnonzero(only)
        self._seen[begun] = step.observations[begun]

    def hold(self, step: Step) -> None:
        """Put the last value back in each entry that is beyond single precision, and in all of a diverged game's."""
        observations = step.observations
        if np.count_nonzero(finite := np.isfinite(observations)) < finite.size:
            np.copyto(observations, self._seen, where=~finite)
        if np.count_nonzero(step.outcomes):
            held = (step.outcomes == self._diverged)[:, None] & step.flags[ONLINE]
            observations[held, 1:] = self._seen[held, 1:]  # the first entry says that the agent is online
        self._seen[...] = observations
