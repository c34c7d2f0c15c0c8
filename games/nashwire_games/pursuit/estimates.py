"""Each agent's delay, gain, lag and drift, as arrays of a policy and as results.

A command waits for `delay`, is multiplied by `gain`, and passes a first-order `lag`. `drift` is added to the state's
rate. Nominal values are 0, 1, 0 and zeros.
"""

import operator
from typing import NamedTuple, Self

import numpy as np

from nashwire_games.actuator import LEAST_GAIN
from nashwire_games.interface import Arrays, Floats, Mask
from nashwire_games.learner import prefixed, under
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json

LOOP = "loop."  # begins the names of a policy's arrays of estimates
NOMINAL = "nominal"
LONGEST_LAG = 4  # that is estimated and allowed for, as a multiple of the longest delay


class Estimates(NamedTuple):
    """The loops of all agents. Times are in seconds."""

    delay: Floats  # (agents,)
    gain: Floats  # (agents,)
    lag: Floats  # (agents,)
    drift: Floats  # (agents, n)

    @classmethod
    def nominal(cls, agents: int, n: int) -> Self:
        return cls(np.zeros(agents), np.ones(agents), np.zeros(agents), np.zeros((agents, n)))

    @classmethod
    def of_policy(cls, policy: Arrays, agents: int, n: int) -> Self:
        """Those that a policy holds, or nominal ones. Raises `InputError` if they cannot be of such a game."""
        nominal, given = cls.nominal(agents, n)._asdict(), under(LOOP, policy)
        for name, array in given.items():
            if name not in nominal:
                raise InputError(f"policy: there is no array {LOOP}{name}. Use {LOOP}delay, gain, lag or drift")
            if array.shape != nominal[name].shape or (name in ("delay", "lag") and (array < 0).any()):
                raise InputError(f"policy: {LOOP}{name} must have the shape {nominal[name].shape}, and no time below 0")
        return cls(**nominal | given)

    def within(self, longest_delay: int, dt: float) -> Self:
        """As agents can allow for them: each delay a whole number of ticks, and no time too long."""
        delay = np.minimum(np.rint(self.delay / dt), longest_delay) * dt
        return self._replace(delay=delay, lag=np.minimum(self.lag, LONGEST_LAG * longest_delay * dt))

    def as_policy(self) -> Arrays:
        """The arrays that a policy holds them in. It needs none while all are nominal."""
        return prefixed(LOOP, self._asdict()) if self.off_nominal.any() else {}

    @property
    def off_nominal(self) -> Mask:
        """(agents,): true where any of the four is not nominal."""
        found: Mask = (self.delay != 0) | (self.gain != 1) | (self.lag != 0) | self.drift.any(axis=1)
        return found

    @property
    def responsive(self) -> Mask:
        """(agents,): true where commands have an effect to speak of."""
        return np.abs(self.gain) >= LEAST_GAIN

    def where(self, chosen: Mask, other: Self) -> Self:
        """These for the `chosen` agents, and the other's for the rest."""
        return type(self)(*(np.where(chosen, own.T, theirs.T).T for own, theirs in zip(self, other, strict=True)))

    def differ_from(self, other: Self) -> Mask:
        """(agents,): true where the two differ."""
        if all(map(operator.is_, self, other)):
            return np.zeros(len(self.gain), bool)
        differ: Mask = np.count_nonzero(np.column_stack(self) != np.column_stack(other), axis=1) > 0
        return differ

    def of_agent(self, seat: int, n: int) -> dict[str, Json]:
        """Those of one agent with n states, as the results have them. A command with no effect has no delay or lag."""
        times = (_tidy(self.delay[seat]), _tidy(self.lag[seat])) if abs(self.gain[seat]) >= LEAST_GAIN else (None, None)
        return {
            "delay": times[0],
            "gain": float(self.gain[seat]),
            "lag": times[1],
            "drift": self.drift[seat, :n].tolist(),
        }


def in_words(estimate: dict[str, Json]) -> str:
    """What is not nominal in one agent's estimate, as `Estimates.of_agent` gives it."""
    delay, gain, lag, drift = (estimate[name] for name in Estimates._fields)
    if gain is not None and abs(gain) < LEAST_GAIN:
        return "no response to its commands"
    parts = (
        f"{delay:.4g} s late" if delay else "",
        f"gain {gain:.3g}" if gain not in (None, 1) else "",
        f"lag {lag:.3g} s" if lag else "",
        f"drift [{', '.join(f'{rate:.3g}' for rate in drift)}]" if any(drift or ()) else "",
    )
    return ", ".join(filter(None, parts)) or NOMINAL


def holds_estimates(policy: Arrays) -> bool:
    """Whether a policy has any array of estimates."""
    return any(LOOP + name in policy for name in Estimates._fields)


def _tidy(seconds: float) -> float:
    """Without the rounding error of ticks times dt."""
    return float(f"{seconds:.12g}")
