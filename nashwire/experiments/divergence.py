"""What a diverged episode does to a mean, in `train`, `evaluate` and `sweep` alike."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from nashwire.experiments.intervals import estimate

DIVERGED = "diverged"  # an episode's `outcome`


def lost_by_diverging(rows: Iterable[Mapping[str, Any]], name: str) -> bool:
    """Whether an episode has no such figure because it diverged. The mean of the others would then flatter a policy."""
    return any(row.get("outcome") == DIVERGED and row.get(name) is None for row in rows)


def estimate_of(rows: Sequence[Mapping[str, Any]], name: str) -> dict[str, Any]:
    """The `estimate` of a figure from the episodes that have it, with no mean or interval if it is lost."""
    found = estimate([row[name] for row in rows if row.get(name) is not None])
    return found | dict.fromkeys(("mean", "ci95", "low", "high")) if lost_by_diverging(rows, name) else found
