"""Reads the estimates of each agent's loop from a run's history and its result.

An update of the learner states only the agents whose estimate or truth has changed. The result states all.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from msgspec import ValidationError, convert

from nashwire_schemas.messages import Json
from nashwire_schemas.runs import Decision

ESTIMATES = "estimates"  # their name among facts and results


@dataclass(frozen=True)
class Loop:
    """How a body answers its commands. Times are in seconds. A value that is not known is null."""

    delay: float | None
    gain: float | None
    lag: float | None
    drift: list[float] | None

    def sizes(self) -> dict[str, float | None]:
        """Each of the four as one number, which for the drift is its length."""
        drift = None if self.drift is None else math.hypot(*self.drift)
        return {"delay": self.delay, "gain": self.gain, "lag": self.lag, "drift": drift}


@dataclass(frozen=True)
class Estimate(Loop):
    """What an agent's reports have shown of its loop. An outside device has no `truth`."""

    truth: Loop | None


@dataclass(frozen=True)
class Revision:
    """The agents whose estimate or truth has changed, as they stand from `tick` on. The reports end at `asked`."""

    asked: int
    tick: int
    agents: dict[str, Estimate]


def estimates_in(figures: Mapping[str, Json] | None) -> dict[str, Estimate]:
    """Those among an update's facts or a run's results. A user's own figure of that name gives none."""
    try:
        return convert((figures or {}).get(ESTIMATES) or {}, dict[str, Estimate])
    except ValidationError:
        return {}


def without_estimates(figures: Mapping[str, Json]) -> dict[str, Json]:
    """The other facts or results."""
    return {name: value for name, value in figures.items() if name != ESTIMATES or not estimates_in(figures)}


def revisions(decisions: Iterable[Decision]) -> Iterator[Revision]:
    """Those that these updates state."""
    return (Revision(each.asked, each.tick, agents) for each in decisions if (agents := estimates_in(each.facts)))


def all_revisions(decisions: Iterable[Decision], result: Mapping[str, Json] | None, ticks: int) -> Iterator[Revision]:
    """Those of a whole run of so many ticks, and last whatever its result adds to them."""
    present: dict[str, Estimate] = {}
    for revision in revisions(decisions):
        present |= revision.agents
        yield revision
    if last := {name: estimate for name, estimate in estimates_in(result).items() if estimate != present.get(name)}:
        yield Revision(ticks, ticks, last)
