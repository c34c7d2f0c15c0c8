"""All that the estimator holds to be true of a run."""

from typing import NamedTuple, Self

import numpy as np

from nashwire_games.interface import Floats, Ints, Mask
from nashwire_games.pursuit.estimates import Estimates

LEAST_LAG = 0.1  # ticks. A search for a lag that ends here has found none


class Hypothesis(NamedTuple):
    """One agent's loop, with times in ticks. A gain or an entry of the drift is NaN where it is still to be fitted."""

    delay: int
    lag: float
    gain: float
    drift: Floats  # (n,)
    excess: Floats | float = 0.0  # (m,): by how much the actuator's level differed, at the start, from the loop's own


class Model(NamedTuple):
    """It is never changed in place."""

    dt: float
    A: Floats  # of the linear bodies
    loops: Estimates
    since: Ints  # (agents,): the first tick for which each agent's loop holds
    excess: Floats  # (agents, m): as in `Hypothesis`, at that tick
    former: Estimates  # the loops that held before it
    former_A: Floats  # the last A that was validated on later ticks

    def loop_of(self, seat: int) -> Hypothesis:
        """One agent's loop."""
        return self._in_ticks(self.loops, seat)._replace(excess=self.excess[seat])

    def former_loop_of(self, seat: int) -> Hypothesis:
        """The loop that one agent had before."""
        return self._in_ticks(self.former, seat)

    def assuming(self, seats: Ints | int, loop: Hypothesis) -> Self:
        """The model in which these agents have this loop."""
        loops, excess = Estimates._make(array.copy() for array in self.loops), self.excess.copy()
        loops.delay[seats], loops.lag[seats] = loop.delay * self.dt, loop.lag * (loop.lag > LEAST_LAG) * self.dt
        loops.gain[seats], loops.drift[seats], excess[seats] = loop.gain, loop.drift, loop.excess
        return self._replace(loops=loops, excess=excess)

    def changed_at(self, seats: Ints, ticks: Ints | int, confirmed: Mask) -> Self:
        """The model in which these agents changed at these ticks. No agent's `since` moves back.

        Where they were `confirmed`, (agents,), the present loops become the former ones.
        """
        since = self.since.copy()
        since[seats] = np.maximum(since[seats], ticks)
        later = since > self.since
        former = self.loops.where(later & confirmed, self.former)
        return self._replace(since=since, excess=self.excess * ~later[:, None], former=former)

    def _in_ticks(self, loops: Estimates, seat: int) -> Hypothesis:
        delay, lag = round(loops.delay[seat] / self.dt), float(loops.lag[seat] / self.dt)
        return Hypothesis(delay, lag, float(loops.gain[seat]), loops.drift[seat])
