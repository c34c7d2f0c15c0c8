"""A pursuit run's results from its record, as the manual defines them. It shares no code with nashwire."""

import itertools

import numpy as np
from scipy import integrate, linalg

from support.pursuit import Stacked

_SHARES = np.linspace(0, 1, 2001)[:, None]  # of a tick


def distances(start, end):
    """The length of an offset all along a tick."""
    return np.linalg.norm(start + _SHARES * (end - start), axis=1)


class Referee:
    """`positions` is (rows, agents, axes). An agent that is `down`, (rows, agents), cannot capture."""

    def __init__(self, scenario, positions, down):
        self.scenario, self.positions, self.down = scenario, positions, down
        self.entries = [*scenario["pursuers"], *(scenario.get("evaders") or [scenario["evader"]])]
        self.pursuers = range(len(scenario["pursuers"]))
        self.evaders = range(len(self.pursuers), len(self.entries))
        self.captures, self.closest = {}, np.inf  # by evader: the time in ticks, and the tick
        for pursuer, evader in itertools.product(self.pursuers, self.evaders):
            self.closest = min(self.closest, np.linalg.norm(positions[0, pursuer] - positions[0, evader]))
        for tick in range(len(positions) - 1):
            for evader in self.at_large(tick):
                self._judge(tick, evader)

    def at_large(self, tick):
        return [evader for evader in self.evaders if self.captures.get(evader, (0, tick))[1] >= tick]

    def _judge(self, tick, evader):
        for pursuer in self.pursuers:
            if not self.down[tick + 1, pursuer]:
                apart = distances(*(self.positions[tick : tick + 2, pursuer] - self.positions[tick : tick + 2, evader]))
                self.closest = min(self.closest, apart.min())
                if (inside := apart < self.scenario["capture_radius"]).any():
                    capture = tick + _SHARES[inside.argmax(), 0], tick
                    self.captures[evader] = min(capture, self.captures.get(evader, capture))

    def collisions(self):
        count, radii = 0, [entry.get("radius", 0) for entry in self.entries]
        for tick in range(len(self.positions) - 1):
            ends, sides = self.positions[tick : tick + 2], (self.pursuers, self.at_large(tick))
            contacts = [
                (ends[:, first] - ends[:, second], radii[first] + radii[second])
                for side in sides
                for first, second in itertools.combinations(side, 2)
            ]
            for seat, obstacle in itertools.product(itertools.chain(*sides), self.scenario.get("obstacles", [])):
                contacts.append((ends[:, seat, :2] - obstacle["centre"], radii[seat] + obstacle["radius"]))
            for offsets, reach in contacts:
                apart = distances(*offsets)
                count += apart[0] >= reach > apart.min()
        return count

    def time_cost(self):
        if len(self.captures) < len(self.evaders):
            return (len(self.positions) - 1) * self.scenario["dt"]
        return max(self.captures.values())[0] * self.scenario["dt"]

    def target_distance(self):
        nearest = np.inf
        for tick in range(len(self.positions) - 1):
            for evader in self.at_large(tick):
                apart = distances(*(self.positions[tick : tick + 2, evader] - self.scenario["target"]))
                nearest = min(nearest, apart[tick + _SHARES[:, 0] <= self.captures.get(evader, (np.inf,))[0]].min())
        return nearest

    def target_cost(self):
        starts = np.linalg.norm(self.positions[0, self.evaders] - self.scenario["target"], axis=1)
        return starts.min() - self.target_distance()

    def quadratic_cost(self, states, controls, assignments):
        """Of a chase's ticks, with scalar weights. `assignments`, (rows, pursuers), is -1 where there is none."""
        total, dt = 0.0, self.scenario["dt"]
        for tick in range(len(states) - 1):
            efforts = [entry["R"] * u @ u for entry, u in zip(self.entries, controls[tick], strict=True)]
            for evader, group in self._groups(tick, assignments[tick + 1]).items():
                path = np.array([states[tick], self._middle(states[tick : tick + 2], controls[tick]), states[tick + 1]])
                squares = np.square(path - path[:, [evader]]).sum(axis=2)
                spreads = self.scenario["Q"] * integrate.simpson(squares, dx=0.5, axis=0)
                nearest = self._nearest(tick, evader)
                theirs = np.mean([spreads[i] + efforts[i] for i in group]) if group else spreads[nearest]
                total += dt / 2 * (theirs - efforts[evader])
        return total

    def _middle(self, ends, controls):
        """The states at half time: of double integrators, or else of points that go straight."""
        if not self.scenario["dynamics"]:
            return ends.mean(axis=0)
        (position, velocity), time = np.hsplit(ends[0], 2), self.scenario["dt"] / 2
        return np.hstack([position + velocity * time + controls * time**2 / 2, velocity + controls * time])

    def terminal_cost(self, last, assignment):
        """The Nash value of the `last` states: whole ones of linear agents, and otherwise positions."""
        tick, total, axes = len(self.positions) - 1, 0.0, last.shape[1]
        dynamics = self.scenario["dynamics"] or {"A": np.zeros((axes, axes)), "B": np.eye(axes)}
        groups = self._groups(tick, assignment) if self.at_large(tick) else {}
        if self.scenario["dynamics"] and len(self.evaders) == 1:  # the linear game, which counts it after a capture too
            groups = {self.evaders[0]: self.pursuers}
        for evader, group in groups.items():
            seats = [*(group or [self._nearest(tick, evader)]), evader]
            *ours, theirs = ({"state": last[seat], "R": self.entries[seat]["R"]} for seat in seats)
            game = {"dynamics": dynamics, "Q": self.scenario["Q"], "pursuers": ours, "evader": theirs}
            total += Stacked(game).value()
        return total

    def _nearest(self, tick, evader):
        return min(self.pursuers, key=lambda pursuer: self._apart(tick, pursuer, evader))

    def _groups(self, tick, assignment):
        groups = {evader: [i for i in self.pursuers if assignment[i] == evader] for evader in self.at_large(tick)}
        for pursuer in self.pursuers:
            if assignment[pursuer] not in groups:
                joined = min(groups, key=lambda e, i=pursuer: (len(groups[e]), self._apart(tick, i, e)))
                groups[joined].append(pursuer)
        return groups

    def _apart(self, tick, first, second):
        return np.linalg.norm(self.positions[tick, first] - self.positions[tick, second])


def chase_terminal_cost(scenario, run):
    """What a quadratic chase's cost has beyond its rewards."""
    referee = Referee(scenario, run.positions, run.presence < 0)
    assignment = [run.shared[f"assignment:{run.agents[seat]}"][-1] for seat in referee.pursuers]
    return referee.terminal_cost((run.bodies if scenario["dynamics"] else run.positions)[-1], assignment)


def linear_cost(scenario, states, controls):
    """J along the exact motion within each tick, plus the value of the last state. No wall or noise may bend it."""
    game, dt = Stacked(scenario), scenario["dt"]
    n, m = game.B.shape
    generator = np.block([[game.A, game.B], [np.zeros((m, n + m))]])
    weights = linalg.block_diag(game.Q, game.R)
    held, _ = integrate.quad_vec(lambda t: linalg.expm(generator * t).T @ weights @ linalg.expm(generator * t), 0, dt)
    offsets = (states[:, :-1] - states[:, -1:]).reshape(len(states), -1)
    z = np.hstack([offsets[:-1], controls.reshape(len(controls), -1)])
    return np.einsum("ti,ij,tj->", z, held, z) / 2 + game.value(offsets[-1])
