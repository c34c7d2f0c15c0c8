"""Q-learning over the whole pitch, with function approximation: what to do with the ball, and where to mark.

With the ball, a step runs from one of the team's choices to its next, and the reward is the goals in between. The
network of `nashwire_games.soccer.values` is fitted by Adam to Peng's Q(lambda) return.

A marker's step ends when the team next has the ball, or else at the first sighting of the opponents' ball that is
`MARK_STEP` cycles on. `marking` fits those steps.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.learner import Lesson
from nashwire_games.perceptron.batched import parameters_of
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
    value_network,
)
from nashwire_platform.learners.soccer import marking
from nashwire_platform.learners.soccer.fitted_q import FittedQ, Minibatch, Samples, q_values
from nashwire_platform.learners.soccer.method import Context
from nashwire_platform.learners.soccer.updates import discounted_sums, lambda_returns
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json

GAMMA, LAMBDA = 0.996, 0.75  # for each cycle, and for each choice
MINIBATCH = 128
FIRST_RATE, LEAST_RATE, HALVED_AFTER = 1.5e-3, 5e-5, 2500  # the last counts Adam's steps
MARK_STEP, MARK_MEMORY = 25, 0.9996  # cycles; and what is left of the markers' old steps after each match
RUN_MEMORY, TRAINING_MEMORY = 10, 100  # the earlier choices that count in a cell of the table
GREATEST = 10.0  # no sound feature or value is larger
# The columns of an event, which is a report with a sample, a goal, or a sighting of the opponents' ball in play.
TICK, GOALS, DEFENDING, X, Y, KIND, VALUE, FEATURES = range(8)
BALL_X = BALL_FEATURES.index("ball.x")


class PitchQ(FittedQ):
    """A row of its `samples` is a return, and then the features of the action that was taken."""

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
        choices = self.learned["samples"][:0]
        if last:
            choices, moments = _steps(events[: last + 1])
            self.learned["marking"] = self.learned["marking"] + moments
        self._gather(choices)

    def merge(self, others: Sequence[Self]) -> None:
        before = self.learned["marking"]
        added = sum(other.learned["marking"] - before for other in others)
        self.learned["marking"] = MARK_MEMORY ** sum(other is not self for other in others) * before + added
        super().merge(others)

    def network(self) -> Floats:
        return value_network(self.learned["weights"])

    def _keep(self, network: Floats, samples: Samples, *, training: bool) -> None:
        self.learned["weights"] = parameters_of(network).reshape(self.learned["weights"].shape)
        self._tabulate(samples.features, TRAINING_MEMORY if training else RUN_MEMORY)

    def _samples(self, rows: Floats) -> Samples:
        return Samples(rows[:, 1:], np.zeros(len(rows), np.int64), rows[:, 0])

    def _schedule(self, count: int) -> list[Minibatch]:
        """A minibatch that is short of `MINIBATCH` takes a step that is as much shorter."""
        done = int(self.learned["steps"][0])
        batches = self._shuffled(done, count, -(-count // MINIBATCH)) if count else []
        self.learned["steps"] = self.learned["steps"] + len(batches)
        return [
            Minibatch(rows, step, max(LEAST_RATE, FIRST_RATE / (1 + step / HALVED_AFTER)) * len(rows) / MINIBATCH)
            for step, rows in enumerate(batches, done + 1)
        ]

    def _tabulate(self, features: Floats, memory: int) -> None:
        """Keep the mean Q of the latest choices of each option in each sixth of the pitch, for people to read."""
        bands = ((features[:, BALL_X] + 1) * ZONE_COLUMNS / 2).astype(int).clip(0, ZONE_COLUMNS - 1)
        cells, table = bands * len(OPTIONS) + features[:, : len(OPTIONS)].argmax(axis=1), self.learned["table"]
        counts, sums = (
            np.bincount(cells, each, table.size).reshape(table.shape)
            for each in (None, q_values(self.network(), features)[:, 0])
        )
        earlier = np.minimum(self.learned["choices"], memory)
        self.learned["table"] = (earlier * table + sums) / np.maximum(earlier + counts, 1)
        self.learned["choices"] = self.learned["choices"] + counts

    def write_orders(self, tick: int, orders: TeamPolicy) -> None:
        orders["values"] = self.learned["weights"].round(5)
        orders["marking"] = marking.advantages(self.learned["marking"]).round(6)
        orders["exploration"] = self.context.exploration

    def metrics(self) -> dict[str, Json]:
        table = np.where(self.learned["choices"] > 0, self.learned["table"].round(3), None)  # type: ignore[call-overload]
        values = {"rows": list(BANDS), "columns": list(OPTIONS), "values": table.tolist()}
        return {"action_values": values} | super().metrics()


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
