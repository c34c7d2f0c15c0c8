"""Q-learning over the whole pitch, with function approximation: what to do with the ball, and where to mark.

With the ball, a step runs from one of the team's choices to its next, and the reward is the goals in between. The
network of `nashwire_games.soccer.values` is fitted by Adam to Peng's Q(lambda) return.

A marker's step ends when the team next has the ball, or else at the first sighting of the opponents' ball that is
`MARK_STEP` cycles on. `marking` fits those steps.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from nashwire_games.interface import Arrays, Floats
from nashwire_games.learner import Lesson
from nashwire_games.soccer.orders import ZONE_COLUMNS, TeamPolicy
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH
from nashwire_games.soccer.values import (
    BALL_FEATURES,
    BALL_SIZE,
    BANDS,
    HIDDEN,
    MARKING,
    OPTIONS,
    SAMPLE_SIZE,
    WITH_BALL,
)
from nashwire_platform.learners.soccer import marking
from nashwire_platform.learners.soccer.method import Context, Method
from nashwire_platform.learners.soccer.updates import adam_step, discounted_sums, lambda_returns
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json

GAMMA, LAMBDA = 0.996, 0.75  # for each cycle, and for each choice
EPOCHS, MINIBATCH = 2, 128
FIRST_RATE, LEAST_RATE, HALVED_AFTER = 1.5e-3, 5e-5, 2500  # the last counts Adam's steps
MARK_STEP, MARK_MEMORY = 25, 0.9996  # cycles; and what is left of the markers' old steps after each match
RUN_MEMORY, TRAINING_MEMORY = 10, 100  # the earlier choices that count in a cell of the table
GREATEST = 10.0  # no sound feature or value is larger
# The columns of an event, which is a report with a sample, a goal, or a sighting of the opponents' ball in play.
TICK, GOALS, DEFENDING, X, Y, KIND, VALUE, FEATURES = range(8)
BALL_X = BALL_FEATURES.index("ball.x")


def q_values(weights: Floats, features: Floats) -> tuple[Floats, Floats]:
    """Q, (samples,), and the hidden layer, (samples, hidden). The last row of `weights` is the output layer."""
    hidden = np.maximum(features @ weights[:-1], 0.0)
    return hidden @ weights[-1], hidden


def gradient(weights: Floats, features: Floats, returns: Floats) -> Floats:
    """Of the mean of (Q - G)^2 / 2, by the weights."""
    q, hidden = q_values(weights, features)
    errors = (q - returns) / len(returns)
    return np.vstack([(features.T * errors) @ (hidden > 0) * weights[-1], errors @ hidden])


class PitchQ(Method):
    """In a run it fits at each lesson. In training an episode only gathers `samples`, and `merge` fits to them all."""

    fields, purpose = ("values", "marking", "exploration"), 9
    unsigned = ("steps", "second_moments", "choices")

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        if context.learning and context.task:
            raise InputError("learner.methods: pitch_q learns in a match, and not in a task. Use q")
        weights = np.random.default_rng(0).normal(0.0, (2 / BALL_SIZE) ** 0.5, (BALL_SIZE + 1, HIDDEN))
        weights[-1] = 0.0
        self.learned = {"weights": weights, "steps": np.zeros(1), "samples": np.zeros((0, BALL_SIZE + 1))}
        self.learned |= {name: np.zeros_like(weights) for name in ("first_moments", "second_moments")}
        self.learned |= {name: np.zeros((ZONE_COLUMNS, len(OPTIONS))) for name in ("table", "choices")}
        self.learned["marking"] = np.zeros(marking.SHAPE)
        self.working = {"events": np.zeros((0, KIND + SAMPLE_SIZE))}  # those since the last choice with the ball
        self._error: float | None = None

    def update(self, lesson: Lesson) -> None:
        if not self.context.learning:
            return
        reports = self.context.reader.read(lesson)
        seen = reports.records
        defending = (seen["sighted"] > 0) & (seen["in_play"] > 0) & (seen["attacking"] == 0)
        ball = np.clip([seen["focus_x"] / HALF_LENGTH, seen["focus_y"] / HALF_WIDTH], -1.0, 1.0)
        new = np.column_stack([reports.ticks, reports.goals, defending, *ball, reports.samples])
        new[np.abs(reports.samples).max(axis=1) > GREATEST, KIND:] = 0.0
        events = np.concatenate([self.working["events"], new[new[:, [GOALS, DEFENDING, KIND]].any(axis=1)]])
        last = np.flatnonzero(events[:, KIND] == WITH_BALL).max(initial=0)
        self.working["events"] = events[last:]
        if last:
            choices, moments = _steps(events[: last + 1])
            self.learned["samples"] = np.concatenate([self.learned["samples"], choices])
            self.learned["marking"] = self.learned["marking"] + moments
        if self.context.opponent is None:
            self.merge([self])

    def merge(self, others: Sequence[Self]) -> None:
        learned, samples = self.learned, np.concatenate([other.learned["samples"] for other in others])
        added = sum(other.learned["marking"] - learned["marking"] for other in others) + 0 * learned["marking"]
        fading = MARK_MEMORY ** sum(other is not self for other in others)
        learned["marking"], learned["samples"], self._error = fading * learned["marking"] + added, samples[:0], None
        if len(samples):
            self._fit(samples[:, 1:], samples[:, 0])
            self._tabulate(samples[:, 1:], RUN_MEMORY if self in others else TRAINING_MEMORY)

    def _fit(self, features: Floats, returns: Floats) -> None:
        """A minibatch that is short of `MINIBATCH` takes a step that is as much shorter."""
        learned, done = self.learned, int(self.learned["steps"][0])
        self._error = float(np.abs(q_values(learned["weights"], features)[0] - returns).mean())
        orders = self.uniform(done, EPOCHS, len(returns)).argsort(axis=1)
        batches = [rows for order in orders for rows in np.array_split(order, -(-len(order) // MINIBATCH))]
        for step, rows in enumerate(batches, done + 1):
            rate = max(LEAST_RATE, FIRST_RATE / (1 + step / HALVED_AFTER)) * len(rows) / MINIBATCH
            slope = gradient(learned["weights"], features[rows], returns[rows])
            learned["weights"] = learned["weights"] - rate * adam_step(learned, slope, step)
        learned["steps"] = learned["steps"] + len(batches)

    def _tabulate(self, features: Floats, memory: int) -> None:
        """Keep the mean Q of the latest choices of each option in each sixth of the pitch, for people to read."""
        bands = ((features[:, BALL_X] + 1) * ZONE_COLUMNS / 2).astype(int).clip(0, ZONE_COLUMNS - 1)
        cells, table = bands * len(OPTIONS) + features[:, : len(OPTIONS)].argmax(axis=1), self.learned["table"]
        counts, sums = (
            np.bincount(cells, each, table.size).reshape(table.shape)
            for each in (None, q_values(self.learned["weights"], features)[0])
        )
        earlier = np.minimum(self.learned["choices"], memory)
        self.learned["table"] = (earlier * table + sums) / np.maximum(earlier + counts, 1)
        self.learned["choices"] = self.learned["choices"] + counts

    def refit(self, learned: Arrays) -> Arrays:
        width = BALL_SIZE + 1
        self.learned["samples"] = np.zeros((learned.get("samples", np.zeros(0)).size // width, width))
        return learned

    def write_orders(self, tick: int, orders: TeamPolicy) -> None:
        orders["values"] = self.learned["weights"].round(5)
        orders["marking"] = marking.advantages(self.learned["marking"]).round(6)
        orders["exploration"] = self.context.exploration

    def metrics(self) -> dict[str, Json]:
        table = np.where(self.learned["choices"] > 0, self.learned["table"].round(3), None)  # type: ignore[call-overload]
        values = {"rows": list(BANDS), "columns": list(OPTIONS), "values": table.tolist()}
        return {"action_values": values} | ({} if self._error is None else {"q_error": self._error})


def _steps(events: Floats) -> tuple[Floats, Floats]:
    """Each choice's return and features, and the markers' moments. The events end with a choice, which gives none."""
    ticks = (events[:, TICK] - events[0, TICK]).astype(int)
    goals = np.bincount(ticks, events[:, GOALS])[1:].astype(float)  # a report tells of the tick before
    choices, marks = (np.flatnonzero(events[:, KIND] == kind) for kind in (WITH_BALL, MARKING))
    returns = lambda_returns(ticks[choices], 0 * choices, events[choices, VALUE], goals, GAMMA, LAMBDA, terminal=False)
    sightings = np.append(np.flatnonzero(events[:-1, DEFENDING]), len(events) - 1)
    later = sightings[np.searchsorted(ticks[sightings[:-1]], ticks[marks] + MARK_STEP)]
    ends = np.minimum(later, choices[np.searchsorted(choices, marks)])
    remaining, regained = discounted_sums(np.append(goals, 0.0), GAMMA)[ticks], events[ends, KIND] == WITH_BALL
    discounts = GAMMA ** (ticks[ends] - ticks[marks])
    rewards = remaining[marks] + discounts * (regained * events[ends, VALUE] - remaining[ends])
    moments = marking.moments_of(events[marks, FEATURES:], rewards, discounts * ~regained, events[ends, X:KIND])
    return np.column_stack([returns, events[choices, FEATURES:]])[:-1], moments
