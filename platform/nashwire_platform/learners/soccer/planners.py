"""Three ways to pick among the active plans: at random, by Q-learning, and by policy search."""

import zlib

import numpy as np

from nashwire_games.interface import Arrays, Floats, Ints
from nashwire_games.learner import Lesson
from nashwire_games.soccer.orders import DRAWS, SITUATIONS, TeamPolicy
from nashwire_platform.learners.soccer.method import Context, Method
from nashwire_platform.learners.soccer.reports import Reports, indices
from nashwire_platform.learners.soccer.updates import gpomdp, later_trace, q_learning, softmax, softmax_score
from nashwire_schemas.messages import Json
from nashwire_schemas.sizes import MAX_PLANS

ALPHA, GAMMA, EPSILON = 0.05, 0.9, 0.2  # of the Q-learning, whose paper gives none
BETA, STEP = 0.992, 0.25  # of GPOMDP: the trace's decay in a cycle, and the step for a goal of reward
BASELINE_PRIOR = 5.0  # choices
ADVICE = 0.5  # the preference added for the pick of a planner that spoke earlier


class RandomPlans(Method):
    """Gives each active plan the same chance. The other planners change the chances."""

    fields, purpose = ("picks",), 3

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._active, self._names = context.pool.active, context.pool.names
        self.learned = {"plans": np.array([float(zlib.crc32(name.encode())) for name in self._names])}
        self.working = {"chances": np.zeros(self._active.shape), "running": np.array(-1), "situation": np.array(0)}

    def refit(self, learned: Arrays) -> Arrays:
        """Match the plans by name, so that a policy outlives a change of the pool. A new plan starts at zero."""
        keys = learned.get("plans", np.zeros(()))
        if keys.ndim != 1 or len(keys) > MAX_PLANS:
            return learned
        same = keys[:, None] == self.learned["plans"]
        by_plan = {name: learned[name] for name in ("q", "weights") if name in learned}
        moved = {name: array @ same for name, array in by_plan.items() if array.shape[-1:] == keys.shape}
        return learned | moved | {"plans": self.learned["plans"]}

    def begun(self, reports: Reports) -> tuple[Ints, Ints, Ints]:
        """The rows of the reports at which a plan began, with their situations and plans."""
        situations, plans = (
            indices(reports.records["situation"], SITUATIONS),
            indices(reports.records["plan"] - 1, len(self._names)),
        )
        rows = np.flatnonzero((reports.records["sighted"] > 0) & (situations >= 0) & (plans >= 0))
        return rows, situations[rows], plans[rows]

    def update(self, lesson: Lesson) -> None:
        tick, reports = lesson.tick, self.context.reader.read(lesson)
        rows, situations, plans = self.begun(reports)
        if len(sightings := reports.records["plan"][reports.records["sighted"] > 0]):
            self.working["running"][...] = indices(sightings - 1, len(self._names))[-1]
        if len(rows):
            self.working["situation"][...] = situations[-1]
        if self.context.learning:
            self.learn(tick, reports, rows, situations, plans)

    def learn(self, tick: int, reports: Reports, rows: Ints, situations: Ints, plans: Ints) -> None:
        """Learn from the plans that began at these rows. A random choice learns nothing."""

    def chances(self, advice: Ints) -> Floats:
        """(situations, plans), given the picks that are already in the orders."""
        return softmax(np.zeros(self._active.shape), self._active)

    def write_orders(self, tick: int, orders: TeamPolicy) -> None:
        chances = self.working["chances"] = self.chances(orders["picks"][0])
        edges, draws = chances.cumsum(axis=1), self.uniform(tick, DRAWS, SITUATIONS, 1)
        orders["picks"] = 1 + (edges > draws * edges[:, -1:]).argmax(axis=2)

    def metrics(self) -> dict[str, Json]:
        running, row = int(self.working["running"]), self.working["chances"][self.working["situation"]]
        return {
            "plan": self._names[running] if running >= 0 else None,
            "plan_probabilities": {self._names[plan]: round(float(row[plan]), 4) for plan in np.flatnonzero(row)},
        }


class PlanQ(RandomPlans):
    """The plan selection of "Incredibles 2006 Report". A plan counts as running until the next one begins."""

    purpose = 4

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.learned["q"] = np.zeros(self._active.shape)
        self.working["last"] = np.array([-1, 0, 0, 0])  # situation, plan, tick, and the lead then

    def learn(self, tick: int, reports: Reports, rows: Ints, situations: Ints, plans: Ints) -> None:
        q, last = self.learned["q"], self.working["last"].tolist()
        for now in np.array(
            [situations, plans, reports.ticks[rows], reports.records["lead"][rows]], np.int64
        ).T.tolist():
            (situation, plan, began, lead), following = last, now[0]
            if situation >= 0:
                reward, best = (now[3] - lead) / max(1, now[2] - began), q[following, self._active[following]].max()
                q[situation, plan] = q_learning(q[situation, plan], reward, best, ALPHA, GAMMA)
            last = now
        self.working["last"][:] = last

    def chances(self, advice: Ints) -> Floats:
        q, epsilon = np.where(self._active, self.learned["q"], -np.inf), EPSILON * self.context.exploration
        best = q == q.max(axis=1, keepdims=True)
        return np.asarray((1.0 - epsilon) * best / best.sum(axis=1, keepdims=True) + epsilon * super().chances(advice))


class PolicySearch(RandomPlans):
    """The Policy Search Planning of "OxBlue2009 (2D) Team Description": one softmax weight for each plan.

    The mean return of a choice's situation is taken off its reward, which lessens the noise and not the gradient.
    The traces have one entry for each plan, followed by one for each situation, which gathers those returns.
    """

    purpose, summed, unsigned = 5, ("weights", "returns", "visits"), ("visits",)

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        plans = len(self._names)
        self.learned |= {"weights": np.zeros(plans), "returns": np.zeros(SITUATIONS), "visits": np.zeros(SITUATIONS)}
        self.working |= {"trace": np.zeros(plans + SITUATIONS), "traced": np.array(0)}

    def learn(self, tick: int, reports: Reports, rows: Ints, situations: Ints, plans: Ints) -> None:
        learned, trace, then = self.learned, self.working["trace"], int(self.working["traced"])
        scores = softmax_score(self.working["chances"][situations], plans)
        marks, chosen_at = np.hstack([scores, np.eye(SITUATIONS)[situations]]), reports.ticks[rows] - then
        rewards = reports.rewards
        paid = np.flatnonzero(rewards)
        credit = gpomdp(trace, marks, chosen_at, rewards[paid], reports.ticks[paid] - then, BETA)
        baseline = learned["returns"] / (learned["visits"] + BASELINE_PRIOR)
        learned["weights"] += STEP * (credit[:-SITUATIONS] - baseline[situations] @ scores)
        learned["returns"] += credit[-SITUATIONS:]
        learned["visits"] += np.bincount(situations, minlength=SITUATIONS)
        self.working |= {"trace": later_trace(trace, marks, chosen_at, tick - then, BETA), "traced": np.array(tick)}

    def chances(self, advice: Ints) -> Floats:
        advised = advice[:, None] == np.arange(1, len(self._names) + 1)
        return softmax(self.learned["weights"] + ADVICE * advised, self._active)
