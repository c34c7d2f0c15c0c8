"""Draws a stored run of any game from its named columns. A game's `Kit.plotter` may name a subclass."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nashwire.reports import style
from nashwire.reports.reader import stored_kit
from nashwire.reports.stored import StoredRun
from nashwire_games.interface import Arrays
from nashwire_schemas.errors import InputError

Draw: TypeAlias = Callable[[Figure], None]

_LANES = {
    "policy pushed": ("|", style.PINK),
    "estimated": ("D", style.ORANGE),
    "returned": ("o", style.GREEN),
    "lost": ("x", style.RED),
    "healed": ("^", style.BLUE),
    "fault": ("v", style.GREY),
}


class Plotter:
    """The figures and the animation of one run."""

    def __init__(self, run: StoredRun) -> None:
        self.run = run

    def figures(self) -> dict[str, Draw]:
        """By file name, the functions that each fill a blank figure."""
        actions = self._by_agent(self.run.actions, self.run.header.action_columns)
        panels = {"states": self._state_panels(), "actions": actions}
        return {name: partial(self._draw_panels, curves) for name, curves in panels.items() if curves}

    def animation(self, axes: Axes) -> Callable[[int], None]:
        """Draw the background on these axes, and give the function that shows one row."""
        self._draw_panel(axes, *next(iter(self._state_panels().items())))
        now = axes.axvline(0.0, color=style.GREY)
        return lambda row: now.set_xdata([self.run.times[row]] * 2)

    def all_figures(self) -> dict[str, Draw]:
        return self.figures() | {"timeline": partial(_timeline, self.run)}

    def title(self) -> str:
        name = style.legible(self.run.info.name).replace("\n", " ")
        return f"{name if len(name) <= 40 else name[:39] + '…'}, seed {self.run.info.seed}"

    def draw(self, name: str | None) -> Figure:
        """The figure of this name, or the first."""
        figures = self.all_figures()
        if name is not None and name not in figures:
            raise InputError(f"this run has no figure called {name!r}. Use one of {', '.join(figures)}")
        with style.styled():
            figure = style.sheet(style.NARROW, 3.0)
            figures[name or next(iter(figures))](figure)
            figure.suptitle(self.title())
        return figure

    def _by_agent(self, values: Any, names: list[str]) -> dict[str, Arrays]:
        return {name: dict(zip(self.run.agents, values[..., i].T, strict=True)) for i, name in enumerate(names)}

    def _state_panels(self) -> dict[str, Arrays]:
        shared = {"shared": self.run.shared} if self.run.shared else {}
        return self._by_agent(self.run.states, self.run.entries) | shared

    def _draw_panels(self, panels: dict[str, Arrays], figure: Figure) -> None:
        count = min(len(panels), len(style.CURVES))
        figure.set_figheight(1.0 + 1.3 * count)
        for axes, panel in zip(figure.subplots(count, sharex=True, squeeze=False)[:, 0], panels.items(), strict=False):
            self._draw_panel(axes, *panel)
            axes.label_outer()

    def _draw_panel(self, axes: Axes, label: str, curves: Arrays) -> None:
        for (name, curve), look in zip(curves.items(), style.CURVES, strict=False):
            axes.plot(self.run.times, curve, label=name, **look)
        axes.set(xlabel=style.TIME, ylabel=label)
        style.legend_beside(axes)


def _timeline(run: StoredRun, figure: Figure) -> None:
    figure.set_figheight(1.8)
    axes, end = figure.add_subplot(), run.times[-1]
    ticks = {kind: [event.tick for event in run.event_list if event.kind == kind] for kind in _LANES}
    ticks["policy pushed"] = [decision.tick for decision in run.decisions if decision.version is not None]
    lanes = {kind: look for kind, look in _LANES.items() if kind != "estimated" or ticks[kind]}
    for lane, (kind, (marker, colour)) in enumerate(lanes.items()):
        axes.plot(np.multiply(ticks[kind], run.info.dt), [lane] * len(ticks[kind]), marker, color=colour, markersize=5)
    axes.set_yticks(range(len(lanes)), lanes)
    axes.set(xlabel="time (s)", xlim=(-0.02 * end, 1.02 * end), ylim=(-0.5, len(lanes) - 0.5))


def plotter(run: StoredRun) -> Plotter:
    """The plotter that the run's game has in the registry."""
    found: Plotter = resolve_name(stored_kit(run.scenario).plotter)(run)
    return found
