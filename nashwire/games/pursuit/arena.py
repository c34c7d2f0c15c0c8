"""Draws what a chase has besides its agents' paths: the arena, headings and the assignment."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle
from matplotlib.quiver import Quiver

from nashwire.reports.stored import StoredRun
from nashwire.reports.style import CURVES, GREEN, GREY, TIME, distinct_curves, legend_beside
from nashwire_games.interface import Floats
from nashwire_schemas.messages import Json

_NAMED = 12  # the most pursuers that get a label each


def draw_arena(axes: Axes, scenario: dict[str, Json]) -> None:
    """The obstacles, the target and the walls, seen from above. A ball, which can be flown over, is paler."""
    for index, obstacle in enumerate(scenario.get("obstacles", [])):
        look = {"color": GREY, "alpha": 0.35 if len(obstacle["centre"]) == 2 else 0.15, "linewidth": 0}
        axes.add_patch(Circle(obstacle["centre"][:2], obstacle["radius"], label=None if index else "obstacle", **look))
    if len(target := scenario.get("target", [])) > 1:
        axes.plot(
            *target[:2], "*", color=GREEN, markersize=11, markeredgecolor="black", markeredgewidth=0.4, label="target"
        )
    if len(bounds := scenario.get("bounds", [])) > 1:
        wall = Rectangle((-bounds[0], -bounds[1]), 2 * bounds[0], 2 * bounds[1], fill=False, color=GREY, linewidth=0.6)
        axes.add_artist(wall)  # so that walls far away do not shrink the paths


def draw_headings(axes: Axes, points: Floats, headings: Floats, colours: Any) -> Quiver:
    """An arrow from each point, (k, 2). A heading of NaN has none."""
    arrows = np.cos(headings), np.sin(headings)
    look: dict[str, Any] = {"angles": "xy", "scale": 7, "scale_units": "inches", "units": "inches", "width": 0.012}
    look |= {"zorder": 3, "headwidth": 4, "headlength": 4, "headaxislength": 3.5}
    return axes.quiver(*points.T, *arrows, color=colours, **look)


def draw_assignment(axes: Axes, run: StoredRun, orders: Floats, pursuers: int) -> None:
    """Each pursuer's evader over time, with a gap while it is lost. `orders` is as `PursuitReader.orders` gives it."""
    evaders, named = len(run.agents) - pursuers, pursuers <= _NAMED
    lanes = np.where(orders[1:, :pursuers] >= 0, orders[1:, :pursuers] - pursuers + 1, np.nan)
    looks = distinct_curves(pursuers) if named else []
    for seat, offset in enumerate(np.linspace(-0.25, 0.25, pursuers + 2)[1:-1]):
        look = looks[seat] | {"label": run.agents[seat]} if named else CURVES[0] | {"linewidth": 0.3}
        axes.step(run.times[1:], lanes[:, seat] + offset, where="pre", **look)
    caught = orders[:, pursuers:] >= 0
    if len(which := np.flatnonzero(caught[-1])):
        times = run.times[caught.argmax(axis=0)[which]]
        axes.plot(times, which + 1, "x", label="captured", color="black", markersize=5 if named else 2)
    if evaders <= _NAMED:
        axes.set_yticks(range(1, evaders + 1), run.agents[pursuers:])
    axes.set(xlabel=TIME, ylabel="" if evaders <= _NAMED else "evader", ylim=(evaders + 0.5, 0.5))
    if axes.get_legend_handles_labels()[0]:
        legend_beside(axes)
