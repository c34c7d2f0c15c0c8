"""A whole game in one file: nashwire run tag.toml

A chaser and a runner move along a line. The platform learns how fast the runner is, and the chaser goes faster.
"""

import numpy as np

from nashwire import games


class TagScenario(games.Scenario):
    gap: float = 10.0
    runner_speed: float = 1.0


class Line(games.World):
    def __init__(self, gap):
        self.state = np.array([0.0, gap])

    def view(self, tick, belief):
        return self.state.tolist()

    def step(self, tick, actions, presence, reported):
        self.state += Tag.dt * actions[:, 0]

    def outcome(self, tick):
        return "tagged" if self.state[0] >= self.state[1] else "free" if tick >= Tag.ticks else None


class Tag(games.Game):
    agents, dt, ticks = ("chaser", "runner"), 0.1, 600
    action_size, body_size, sensed_size = 1, 0, 1

    def __init__(self, scenario):
        self.scenario = scenario

    def world(self):
        return Line(self.scenario.gap)

    def belief(self):
        return games.Belief(np.zeros((2, 1)), np.zeros(2, dtype=int), np.ones(2, dtype=bool))

    def briefing(self, seat):
        return {"speed": self.scenario.runner_speed if seat else None}

    def share(self, policy, seat):
        return float(policy["speed"])

    def picture(self, state):
        return dict(zip(self.agents, state.tolist(), strict=True))

    def summary(self, trajectory, facts):
        return {"gap": float(trajectory.states[-1, 1] - trajectory.states[-1, 0])}

    def conclusion(self, summary):
        return ["Tagged." if summary["gap"] <= 0 else f"The runner is {summary['gap']:.1f} m ahead."]


class Mover(games.Player):
    def __init__(self, briefing):
        self.own_speed = briefing["speed"]

    def adopt(self, share):
        self.speed = share if self.own_speed is None else self.own_speed

    def play(self, tick, view, age):
        return games.Move(action=[self.speed], state=[], sensed=[self.speed])


class Pacer(games.Learner):
    def first(self):
        return games.Update({"speed": np.array(0.0)})

    def update(self, tick, team, experience):
        speeds = experience.sensed[experience.seats == 1]
        return games.Update({"speed": np.array(speeds.mean() + 1.0)} if len(speeds) else None)

    def save(self):
        return {}

    def load(self, saved):
        pass


class TagKit(games.Kit):
    def scenario_model(self):
        return TagScenario

    def game(self, scenario):
        return Tag(scenario)

    def learner(self, game, policy):
        return Pacer()

    def player(self, briefing):
        return Mover(briefing)
