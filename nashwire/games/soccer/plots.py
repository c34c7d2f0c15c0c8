"""The figures and the animation of a match."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from nashwire.reports.plotter import Draw, Plotter
from nashwire.reports.stored import StoredRun
from nashwire.reports.style import BLUE, GREY, ORANGE, PAGE, RED
from nashwire_games.interface import DOWN
from nashwire_games.soccer import rules, tasks
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, SIDES
from nashwire_games.soccer.state import STATE, columns_of
from nashwire_games.soccer.statistics import Frames, Touches, frames_of, touches_of
from nashwire_platform.record import remapped

_COLOURS, _MARKERS, _DASHES = (BLUE, ORANGE), "oD", ("-", "--")
_CELLS = (HALF_LENGTH, 21), (HALF_WIDTH, 14)  # how many along each axis, of about 5 m
_BALL_TRAIL = 20  # cycles


def _draw_pitch(axes: Axes) -> None:
    boxes = [(0.0, HALF_WIDTH), (rules.PENALTY_X, rules.PENALTY_Y), (rules.GOAL_AREA_X, rules.GOAL_AREA_Y)]
    chalk = {"fill": False, "edgecolor": GREY, "linewidth": 0.6}
    for sign in -1, 1:
        for x, half in *boxes, (HALF_LENGTH + 2, rules.GOAL_Y):
            axes.add_patch(Rectangle((sign * x, -half), sign * (HALF_LENGTH - x), 2 * half, **chalk))  # type: ignore[arg-type]
    axes.add_patch(Circle((0, 0), rules.CLEARANCE, **chalk))
    axes.set(xlim=(-rules.LIMIT_X, rules.LIMIT_X), ylim=(HALF_WIDTH + 2, -HALF_WIDTH - 2), aspect="equal")
    axes.set_axis_off()


def _draw_shirt(axes: Axes, x: float, y: float, shirt: int) -> None:
    box = {"boxstyle": "circle,pad=0.2", "facecolor": "white", "linewidth": 0.6}
    axes.text(x, y, str(shirt), ha="center", va="center", size=6, bbox=box)


class SoccerPlotter(Plotter):
    def __init__(self, run: StoredRun) -> None:
        super().__init__(run)
        self.players = run.states.copy().view([(entry, np.float64) for entry in run.entries])[..., 0]
        self.scores = np.column_stack([run.shared[f"score_{side}"] for side in SIDES])
        left = sum(agent.startswith(SIDES[0]) for agent in run.agents)
        self._teams = slice(left), slice(left, None)
        task = run.scenario.get("task")
        self._goalies = run.scenario.get(
            "goalies", tasks.goalies(task["kind"] if task else None)
        )  # a log names its own

    def figures(self) -> dict[str, Draw]:
        return {
            "positions": self._positions_figure,
            "match": self._match_figure,
            "shots": self._shots_figure,
            "passes": self._passes_figure,
        }

    def animation(self, axes: Axes) -> Callable[[int], None]:
        _draw_pitch(axes)
        teams = [axes.plot([], [], _MARKERS[side], color=_COLOURS[side], markersize=6)[0] for side in (0, 1)]
        ball = axes.plot([], [], "o-", color="black", linewidth=0.6, markersize=4, markevery=[0])[0]
        down = axes.plot([], [], "x", color=RED, markersize=10, markeredgewidth=2)[0]

        score = axes.text(0, -HALF_WIDTH + 4, "", ha="center", size=12, weight="bold", backgroundcolor="white")

        def show(row: int) -> None:
            players = self.players[row]
            for marks, team in zip(teams, self._teams, strict=True):
                present = players[team][players[team]["present"] > 0]
                marks.set_data(present["x"], present["y"])
            ball.set_data(*(self.run.shared[name][row::-1][: _BALL_TRAIL + 1] for name in ("ball_x", "ball_y")))
            crashed = players[self.run.trajectory.presence[row] == DOWN]
            down.set_data(crashed["x"], crashed["y"])
            score.set_text("{:.0f} : {:.0f}".format(*self.scores[row]))

        return show

    def _positions_figure(self, figure: Figure) -> None:
        """Where each team's outfield players were in open play, and each player's mean position."""
        figure.set_size_inches(PAGE, 2.7)
        playing = self.run.shared["play_mode"] == "play_on"
        edges = [np.linspace(-half, half, cells + 1) for half, cells in _CELLS]
        for side, axes in enumerate(figure.subplots(1, 2)):
            team = self.players[playing if playing.any() else slice(None), self._teams[side]]
            slots = side * rules.TEAM + np.arange(team.shape[1])
            outfield = team[(team["present"] > 0) & ~np.isin(slots, self._goalies)]
            counts = np.histogram2d(outfield["x"], outfield["y"], edges)[0]
            shades = LinearSegmentedColormap.from_list("", ["white", _COLOURS[side]])
            axes.pcolormesh(*edges, counts.T, cmap=shades, vmin=0, vmax=max(1, counts.max()), rasterized=True)
            _draw_pitch(axes)
            for shirt, player in enumerate(team.T, 1):
                if len(seen := player[player["present"] > 0]):
                    _draw_shirt(axes, seen["x"].mean(), seen["y"].mean(), shirt)
            axes.set_title(f"{self._team_name(side)}, attacking {'→←'[side]}")

    def _match_figure(self, figure: Figure) -> None:
        figure.set_size_inches(PAGE, 3.8)
        goals, ball, stamina = figure.subplots(3, sharex=True)
        times = self.run.times
        for side, team in enumerate(self._teams):
            look = {"color": _COLOURS[side], "linestyle": _DASHES[side], "label": self._team_name(side)}
            goals.step(times, self.scores[:, side], where="post", **look)
            if self.run.agents[team]:
                players = self.players[:, team]
                on_pitch = np.ma.array(players["stamina"], mask=players["present"] == 0)
                stamina.plot(times, on_pitch.mean(axis=1), **look)
        goals.set(ylabel="goals", ylim=(-0.2, max(1, self.scores.max()) + 0.2))
        goals.yaxis.get_major_locator().set_params(integer=True)
        goals.legend(loc="upper left")
        ball.plot(times, self.run.shared["ball_x"], color=GREY, linewidth=0.7)
        ball.set(ylabel="ball's x (m)", ylim=(-rules.LIMIT_X, rules.LIMIT_X))
        stamina.set(xlabel="time (s)", ylabel="mean stamina")
        figure.align_ylabels()

    @cached_property
    def _touches(self) -> tuple[Frames, Touches]:
        states = remapped(self.run.trajectory.states, self.run.header.state_columns, columns_of(STATE))
        frames = frames_of(states, self._goalies)
        return frames, touches_of(frames)

    def _shots_figure(self, figure: Figure) -> None:
        """Where each shot was struck, with a line the way that it flew."""
        figure.set_size_inches(5.6, 4.2)
        (frames, touches), axes = self._touches, figure.add_subplot()
        _draw_pitch(axes)
        kinds: dict[str, tuple[Any, dict[str, Any]]] = {
            "goal": (touches.goals, {"marker": "*", "markersize": 11}),
            "more on target": (touches.on_target & ~touches.goals, {"marker": "o"}),
            "off target": (touches.shots & ~touches.on_target & ~touches.goals, {"marker": "o", "mfc": "white"}),
        }
        for side, colour in enumerate(_COLOURS):
            for kind, (chosen, look) in kinds.items():
                at = touches.at[chosen & (touches.by // rules.TEAM == side)]
                start, way = frames.ball[at - 1], frames.ball_velocity[at]
                line = np.array([start, start + 4 * np.exp(1j * np.angle(way))])
                axes.plot(line.real, line.imag, color=colour, linewidth=0.6)
                label = f"{self._team_name(side)}: {len(at)} {kind}{'s' * (kind == 'goal' and len(at) != 1)}"
                axes.plot(start.real, start.imag, linestyle="none", color=colour, label=label, **look)
        figure.legend(loc="outside lower center", ncols=2)

    def _passes_figure(self, figure: Figure) -> None:
        """Each player at its mean place of passing and receiving. A line is as wide as the passes between two."""
        figure.set_size_inches(PAGE, 2.7)
        frames, touches = self._touches
        ends = np.flatnonzero(touches.passes)[:, None] + np.arange(2)
        pairs = touches.by[ends]  # (passes, 2): passer and receiver
        places = frames.ball[touches.at[ends] - 1]
        links, counts = np.unique(np.sort(pairs), axis=0, return_counts=True)
        nodes = {slot: places[pairs == slot].mean() for slot in np.unique(pairs).tolist()}
        for side, axes in enumerate(figure.subplots(1, 2)):
            _draw_pitch(axes)
            own = links[:, 0] // rules.TEAM == side
            for link, count in zip(links[own].tolist(), counts[own], strict=True):
                line, width = np.array([nodes[slot] for slot in link]), 5 * count / max(5, counts.max())
                axes.plot(line.real, line.imag, color=_COLOURS[side], linewidth=width, alpha=0.7)
            for slot, place in nodes.items():
                if slot // rules.TEAM == side:
                    _draw_shirt(axes, place.real, place.imag, slot % rules.TEAM + 1)
            axes.set_title(f"{self._team_name(side)}, attacking {'→←'[side]}. Passes: {counts[own].sum():,}")

    def _team_name(self, side: int) -> str:
        scenario = self.run.scenario
        name = scenario["teams"][side] if "teams" in scenario else scenario[SIDES[side]]["style"]
        return f"{SIDES[side]} ({name})"
