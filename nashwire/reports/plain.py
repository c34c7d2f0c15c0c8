"""A run of a user's own game, of which the reports know only the numbers."""

from collections.abc import Callable

from matplotlib.axes import Axes

from nashwire.reports.portrait import Draw, Portrait
from nashwire.reports.stored import History
from nashwire.reports.style import CURVES, GREY
from nashwire_games.interface import Arrays


class PlainPortrait(Portrait):
    def __init__(self, history: History) -> None:
        self.history = history

    def columns(self) -> Arrays:
        return {f"state_{index}": column for index, column in enumerate(self.history.trajectory.states.T, 1)}

    def figures(self) -> dict[str, Draw]:
        return {"states": lambda figure: self._draw_states(figure.add_subplot())}

    def scene(self, axes: Axes) -> Callable[[int], None]:
        self._draw_states(axes)
        now = axes.axvline(0.0, color=GREY)
        return lambda row: now.set_xdata([self.history.times[row]] * 2)

    def _draw_states(self, axes: Axes) -> None:
        for (name, column), look in zip(self.columns().items(), CURVES, strict=False):
            axes.plot(self.history.times, column, label=name, **look)
        axes.set_xlabel("time (s)")
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
