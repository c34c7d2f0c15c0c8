"""The figures and the animation of a pursuit run."""

from collections.abc import Callable
from functools import partial
from itertools import cycle
from textwrap import fill
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from nashwire.games.pursuit.arena import draw_arena, draw_assignment, draw_headings
from nashwire.games.pursuit.estimates_plot import draw_estimates
from nashwire.games.pursuit.reader import PursuitReader
from nashwire.reports.plotter import Draw, Plotter
from nashwire.reports.stored import StoredRun
from nashwire.reports.style import BLUE, CURVES, GREY, ORANGE, PAGE, RED, TIME, legend_beside, logarithmic
from nashwire_games.interface import DOWN, NOT_FINITE, Floats

FLOOR = 1e-12  # where a relative error that only rounding explains is drawn
_BUILT_IN = "exploitability", "nash_distance", "bellman_error", "game_value"
_MOST_FIGURES = 12


class PursuitPlotter(Plotter):
    def __init__(self, run: StoredRun) -> None:
        super().__init__(run)
        self.bodies = run.states
        if (diverged := (np.abs(self.bodies[-1]) >= NOT_FINITE).any(axis=1)).any():
            self.bodies = self.bodies.copy()  # such an agent is drawn as far as its state had a value
            self.bodies[-1, diverged] = self.bodies[-2, diverged]
        p = self._position = run.scenario["dynamics"]["position"]
        reader, rows = cast(PursuitReader, run.reader), np.arange(len(self.bodies))[:, None]
        count = self._pursuers = reader.pursuers
        self._few, self._several = count <= len(CURVES), len(run.agents) > count + 1
        self._orders = reader.orders(run.trajectory.states) if self._several else None
        self._quarries = np.full((len(rows), count), count)  # each pursuer's evader by row, or -1
        self._last = np.full(len(run.agents), len(rows) - 1)  # the row from which each is drawn no further
        if self._orders is not None:
            self._quarries = self._orders[np.maximum(rows[:, 0], min(1, len(rows) - 1)), :count].astype(int)
            self._last[count:] = np.minimum((self._orders[:, count:] < 0).sum(axis=0), len(rows) - 1)
            self.bodies = self.bodies[np.minimum(rows, self._last), np.arange(len(run.agents))]
        offsets = self.bodies[:, :count, :p] - self.bodies[rows, self._quarries, :p]
        self.distances: Floats = np.where(self._quarries >= 0, np.linalg.norm(offsets, axis=2), np.nan)
        self._headings = self.bodies[..., run.entries.index("heading")] if "heading" in run.entries else None
        self._colours = np.array([BLUE] * count + [ORANGE] * (len(run.agents) - count))
        # Motion along a line is drawn against time.
        times = np.broadcast_to(run.times[:, None], self.bodies.shape[:2])
        self._points = self.bodies[..., :2] if p > 1 else np.stack([times, self.bodies[..., 0]], axis=-1)

    def figures(self) -> dict[str, Draw]:
        figures: dict[str, Draw] = {"paths": lambda figure: self.draw_paths(figure.add_subplot())}
        figures["distances"] = lambda figure: self.draw_distances(figure.add_subplot())
        if self.run.stated("nash_distance")[0]:
            figures["learning"] = self._learning_figure
        if self.run.revisions:
            figures["estimates"] = partial(draw_estimates, self.run)
        if (orders := self._orders) is not None:
            figures["assignment"] = lambda figure: draw_assignment(
                figure.add_subplot(), self.run, orders, self._pursuers
            )
        return figures | ({"learner-figures": self._stated_figure} if self._stated() else {})

    def draw_paths(self, axes: Axes, *, legend: bool = True) -> None:
        """Each agent's path, from a hollow mark to a full one."""
        points, count, evaders = self._points, self._pursuers, range(self._pursuers, len(self.run.agents))
        named = len(evaders) <= len(CURVES)
        looks = {seat: dict(CURVES[seat]) for seat in range(count)} if self._few else {}
        for seat, curve in zip(evaders, cycle(CURVES)):
            looks[seat] = {"color": ORANGE, "linewidth": 2.0, "linestyle": curve["linestyle"]}
            looks[seat] |= {} if named else {"linewidth": 0.4, "linestyle": "-", "label": "evaders" * (seat == count)}
        draw_arena(axes, self.run.scenario)
        if not self._few:
            width = 0.7 if count < 50 else 0.3
            paths = list(points[:: max(1, len(points) // 200), :count].swapaxes(0, 1))
            axes.add_collection(LineCollection(paths, color=BLUE, linewidth=width, alpha=width, label="pursuers"))
        for seat, look in looks.items():
            mark: dict[str, Any] = {
                "marker": "D" if seat >= count else "o",
                "markersize": 4 if named else 1.5,
                "color": look["color"],
            }
            axes.plot(*points[:, seat].T, label=look.pop("label", self.run.agents[seat]), **look)
            axes.plot(*points[0, seat], markerfacecolor="white", **mark)
            axes.plot(*points[-1, seat], **mark)
            if self._headings is not None and named:
                rows = np.linspace(0, self._last[seat], 5).astype(int)
                draw_headings(axes, points[rows, seat], self._headings[rows, seat], look["color"])
        if self._several and self._few:
            pairs = LineCollection(self._pairs(0), color=GREY, linewidth=0.5, linestyle=":", label="first assignment")
            axes.add_collection(pairs)
        lost = [(e.tick, self.run.agents.index(e.agent)) for e in self.run.event_list if e.kind == "lost" and e.agent]
        if spots := [points[tick, seat] for tick, seat in lost if tick < len(points)]:
            axes.plot(*np.transpose(spots), "x", color=RED, markeredgewidth=1.5, label="declared lost")
        self._label(axes)
        if legend:
            legend_beside(axes)

    def draw_distances(self, axes: Axes, *, legend: bool = True) -> None:
        distances = self.distances
        curves = dict(zip(self.run.agents, distances.T, strict=False))
        if not self._few:
            known = np.ma.masked_invalid(distances)
            curves = {"nearest": known.min(axis=1), "mean": known.mean(axis=1), "farthest": known.max(axis=1)}
        for (name, curve), look in zip(curves.items(), CURVES, strict=False):
            axes.plot(self.run.times, curve, label=name, **look)
        if radius := self.run.scenario["capture_radius"]:
            axes.axhline(radius, color=ORANGE, linewidth=0.8, label="capture radius")
        axes.set(xlabel=TIME, ylabel=f"distance to {'its' if self._several else 'the'} evader (m)")
        if (distances > 0).any():
            logarithmic(axes)
        if legend:
            legend_beside(axes)

    def draw_metric(self, axes: Axes, name: str, floor: float = -np.inf, **look: Any) -> None:
        """A figure of each update, held until the next. One that does not apply leaves a gap."""
        stated = [(each.tick * self.run.info.dt, each.facts[name]) for each in self.run.decisions if name in each.facts]
        times, values = np.array([*stated, (max(stated[-1][0], self.run.times[-1]), stated[-1][1])], dtype=float).T
        axes.step(times, np.maximum(values, floor), where="post", **(CURVES[0] | look))
        axes.set(xlabel=TIME, ylabel=name.replace("_", " "))

    def draw_weights(self, axes: Axes, *, legend: bool = True) -> None:
        """The largest learned weights w of the value w'phi(d) = d'P d, from the first on. Thin lines are exact."""
        times, matrices = self.run.stated("value_matrix")
        exact = self.run.header.settings.get("value_matrix")
        rows, columns = np.triu_indices(len(matrices[-1]))
        twice = np.where(rows == columns, 1.0, 2.0)
        goal = np.array(exact or matrices[-1])[rows, columns] * twice
        learned = np.array([*matrices, matrices[-1]])[:, rows, columns] * twice
        shown = np.sort(np.argsort(-np.abs(goal))[: len(CURVES)])
        for index, look in zip(shown, CURVES, strict=False):
            first, second = self.run.entries[rows[index]], self.run.entries[columns[index]]
            label = f"{first}²" if first == second else f"{first}·{second}"
            if exact:
                axes.axhline(goal[index], color=GREY, linewidth=0.4, zorder=1)
            axes.step([*times, self.run.times[-1]], learned[:, index], where="post", label=label, **look)
        if times[0] > 0:
            axes.axvspan(0, times[0], color=GREY, alpha=0.12, linewidth=0, label="none yet")
        else:
            axes.plot(np.zeros(len(shown)), learned[0, shown], "o", color=GREY, mfc="white", ms=3, label="first")
        axes.update_datalim([(0, 0)])
        axes.set(xlabel=TIME, ylabel="weight")
        if legend:
            legend_beside(axes)

    def animation(self, axes: Axes) -> Callable[[int], None]:
        points, presence = self._points, self.run.trajectory.presence
        trails = LineCollection([], colors=list(self._colours), linewidths=1.2 if self._few else 0.3, alpha=0.5)
        pairs, count, headings = (
            LineCollection([], color=GREY, linewidth=0.6, linestyle=":"),
            self._pursuers,
            self._headings,
        )
        draw_arena(axes, self.run.scenario)
        axes.add_collection(trails)
        axes.add_collection(pairs)
        arrows = None if headings is None else draw_headings(axes, points[0], headings[0], self._colours)
        axes.update_datalim(points.reshape(-1, 2))
        pursuers = axes.plot([], [], "o", color=BLUE, markersize=7 if self._few else 2)[0]
        evader = axes.plot([], [], "D", color=ORANGE, markersize=6 if self._few else 3)[0]
        caught = axes.plot([], [], "D", color=GREY, markerfacecolor="white", markersize=5 if self._few else 2)[0]
        down = axes.plot([], [], "x", color=RED, markersize=10, markeredgewidth=2)[0]
        self._label(axes)

        def show(row: int) -> None:
            trails.set_segments(list(points[row :: -max(1, row // 100)].swapaxes(0, 1)))
            out = np.zeros(points.shape[1] - count, bool) if self._orders is None else self._orders[row, count:] >= 0
            pursuers.set_data(*points[row, :count].T)
            evader.set_data(*points[row, count:][~out].T)
            caught.set_data(*points[row, count:][out].T)
            pairs.set_segments(self._pairs(row) if self._several else [])
            if arrows is not None and headings is not None:
                arrows.set_offsets(points[row])
                arrows.set_UVC(np.cos(headings[row]), np.sin(headings[row]))
            down.set_data(*points[row, presence[row] == DOWN].T)

        return show

    def _pairs(self, row: int) -> list[Floats]:
        """A line from each pursuer to its evader."""
        return [self._points[row, [seat, evader]] for seat, evader in enumerate(self._quarries[row]) if evader >= 0]

    def _learning_figure(self, figure: Figure) -> None:
        panels: list[Callable[[Axes], None]] = [self._draw_scores]
        panels += [self._draw_regrets] * ((self.run.result or {}).get("pursuer_regret") is not None)
        panels += [self._draw_bellman_error] * bool(self.run.stated("bellman_error")[0])
        panels += [self.draw_weights] * bool(self.run.stated("value_matrix")[0])
        rows = (len(panels) + 1) // 2
        figure.set_size_inches(PAGE, 2.6 * rows)
        for index, draw in enumerate(panels, 1):
            draw(figure.add_subplot(rows, min(2, len(panels)), index))

    def _draw_scores(self, axes: Axes) -> None:
        labels = {"exploitability": "exploitability", "nash_distance": "gains' distance from Nash"}
        for (name, label), look in zip(labels.items(), CURVES, strict=False):
            if self.run.stated(name)[0]:
                self.draw_metric(axes, name, FLOOR, label=label, **look)
        self._draw_last_score(axes)
        scored = [each for each in self.run.decisions if "exploitable_without_bound" in each.facts]
        times = [each.tick * self.run.info.dt for each in scored]
        if any(unbounded := [bool(each.facts["exploitable_without_bound"]) for each in scored]):
            look = {
                "step": "post",
                "color": RED,
                "alpha": 0.15,
                "linewidth": 0,
                "transform": axes.get_xaxis_transform(),
            }
            axes.fill_between([*times, self.run.times[-1]], [*unbounded, 0], label="exploitable without bound", **look)
        axes.set_ylabel("share")
        logarithmic(axes)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)

    def _draw_last_score(self, axes: Axes) -> None:
        """The result's exploitability where the history ends without one, or else why there is none."""
        result = self.run.result or {}
        stated = [each.facts["exploitability"] for each in self.run.decisions if "exploitability" in each.facts]
        if reason := result.get("why_no_exploitability"):
            axes.set_xlabel(f"{TIME}\n{fill(f'No exploitability at the end, since {reason}.', 45)}")
        elif (share := result.get("exploitability")) is not None and stated[-1:] == [None]:
            point, note = (self.run.times[-1], max(share, FLOOR)), f"exploitability at the end: {share:.2g}"
            axes.plot(*point, "o", color=BLUE, markersize=4)
            axes.annotate(note, point, (-5, 0), textcoords="offset points", ha="right", va="center", color=BLUE)

    def _draw_regrets(self, axes: Axes) -> None:
        regrets = [(self.run.result or {})[f"{side}_regret"] for side in ("pursuer", "evader")]
        axes.bar_label(axes.bar(["pursuers", "evader"], regrets, 0.5, color=[BLUE, ORANGE]), fmt="%.3g")
        axes.set_ylabel("regret over the run")
        axes.margins(x=0.3, y=0.1)
        axes.grid(visible=False, axis="x")

    def _draw_bellman_error(self, axes: Axes) -> None:
        self.draw_metric(axes, "bellman_error", FLOOR)
        axes.set(ylabel="Bellman error", xlim=(0, None))
        logarithmic(axes)

    def _stated(self) -> list[str]:
        """The figures of a user's learner."""
        names = {name: 0 for each in self.run.decisions for name, v in each.facts.items() if isinstance(v, float)}
        return [name for name in names if name not in _BUILT_IN][:_MOST_FIGURES]

    def _stated_figure(self, figure: Figure) -> None:
        names = self._stated()
        figure.set_figheight(1.0 + 1.3 * len(names))
        for axes, name in zip(figure.subplots(len(names), sharex=True, squeeze=False)[:, 0], names, strict=True):
            self.draw_metric(axes, name)
            axes.label_outer()

    def _label(self, axes: Axes) -> None:
        if self._position > 1:
            axes.set(xlabel="x (m)", ylabel="y (m)")
            axes.set_aspect("equal", adjustable="datalim")
        else:
            axes.set(xlabel=TIME, ylabel="x (m)")
        axes.autoscale_view()
