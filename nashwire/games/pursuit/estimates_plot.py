"""The figure of each agent's estimated delay, gain, lag and drift over time, beside the truth."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nashwire.reports.stored import StoredRun
from nashwire.reports.style import BLUE, CURVES, TIME
from nashwire_games.interface import Floats
from nashwire_platform.estimates import Loop

_Track: TypeAlias = list[tuple[int, Loop]]  # each holds from its tick until the next

# Of each panel: its label, the nominal value, and the least span of its axis.
_PANELS = {
    "delay": ("input delay (s)", 0.0, 0.1),
    "gain": ("gain", 1.0, 0.2),
    "lag": ("lag (s)", 0.0, 0.1),
    "drift": ("size of drift", 0.0, 0.1),
}
_LOOP_FAULTS = "input_delay", "actuator", "stuck", "lag", "drift"
_PALE = "#d0d0d0"


def draw_estimates(run: StoredRun, figure: Figure) -> None:
    """A panel for each of the four. A value that is not known leaves a gap."""
    estimated, true = _tracks(run)
    figure.set_figheight(5.2)
    panels = figure.subplots(len(_PANELS), sharex=True)
    for axes, name in zip(panels, _PANELS, strict=True):
        if true:
            axes.plot(*_steps(run, true.values(), name), color=_PALE, linewidth=4, label="truth")
        if len(estimated) <= len(CURVES):
            for (agent, track), look in zip(estimated.items(), CURVES, strict=False):
                axes.plot(*_steps(run, [track], name), label=agent, **look)
        else:
            label = f"estimates of\n{len(estimated):,} agents"
            axes.plot(*_steps(run, estimated.values(), name), color=BLUE, linewidth=0.6, label=label)
        _scale(axes, name, run.times[-1])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")


def _tracks(run: StoredRun) -> tuple[dict[str, _Track], dict[str, _Track]]:
    """By agent, the estimates and the truth.

    The history states the truth only at updates, so a change is dated by the last fault to begin or end before one.
    """
    estimated: dict[str, _Track] = defaultdict(list)
    true: dict[str, _Track] = defaultdict(list)
    faults = (event for event in run.event_list if event.kind in ("fault", "healed"))
    turns = np.array([event.tick for event in faults if event.detail.startswith(_LOOP_FAULTS)], dtype=np.int64)
    interval, before = max(1, round(run.scenario["learner"]["interval"] / run.info.dt)), 0
    for revision in run.revisions:
        recent = turns[(turns >= max(before, revision.asked - interval)) & (turns < revision.asked)]
        since = int(recent.max()) if len(recent) else revision.asked if before else 0
        before = revision.asked
        for agent, estimate in revision.agents.items():
            estimated[agent].append((revision.tick, estimate))
            if estimate.truth:
                true[agent].append((since, estimate.truth))
    return estimated, true


def _steps(run: StoredRun, tracks: Iterable[_Track], name: str) -> Floats:
    """Times and values, (2, points), of one line through all these tracks. Equal ones are drawn once."""
    points: list[tuple[float, float | None]] = []
    dt = run.info.dt
    for steps in dict.fromkeys(tuple((tick, loop.sizes()[name]) for tick, loop in track) for track in tracks):
        ends = [tick for tick, _ in steps[1:]] + [len(run.times) - 1]
        points += [(at * dt, value) for (tick, value), end in zip(steps, ends, strict=True) for at in (tick, end)]
        points.append((np.nan, None))
    return np.array(points, dtype=np.float64).T


def _scale(axes: Axes, name: str, end: float) -> None:
    """Keep the nominal value in view, and never magnify an estimate's noise."""
    label, nominal, span = _PANELS[name]
    values = np.concatenate([[nominal], *(np.asarray(line.get_ydata()) for line in axes.lines)])
    low, high = np.nanmin(values), np.nanmax(values)
    if low == high:
        known = any(np.isfinite(line.get_ydata()).any() for line in axes.lines if line.get_label() != "truth")
        axes.text(0.5, 0.8, "nominal" if known else "no estimate", ha="center", transform=axes.transAxes)
    low = min(low, nominal - span / 2) if nominal else low
    high = max(high, low + span)
    axes.set(xlabel=TIME, ylabel=label, xlim=(0, end), ylim=(low - 0.1 * (high - low), high + 0.1 * (high - low)))
    axes.label_outer()
