"""The opponent model of "OxBlue2009 (2D) Team Description", which is learned afresh in each match."""

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.learner import Lesson
from nashwire_games.perceptron.batched import unpack
from nashwire_games.soccer.opponents import (
    FEATURES,
    MODEL_SIZE,
    NETWORK,
    NETWORK_LAYOUT,
    NETWORK_SIZE,
    SBSP,
    TRAIL,
    TRAIL_SIZE,
)
from nashwire_games.soccer.orders import UNSEEN, TeamPolicy
from nashwire_games.soccer.rules import TEAM
from nashwire_platform.learners.soccer import fitting
from nashwire_platform.learners.soccer.method import Context, Method
from nashwire_schemas.messages import Json

KINDS = {"network": NETWORK, "sbsp": SBSP, "trail": TRAIL}
SAMPLES, EPOCHS, RATE = 3000, 8, 1.0  # the networks train on the latest samples at each lesson
ENOUGH = 5  # sightings of every opponent who has been seen at all, before the players get a model


class OpponentModel(Method):
    """Predicts where opponents stand. A policy only says that it is on, since the next opponent may stand elsewhere."""

    fields, purpose = ("model", "model_kind"), 6

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.kind, self.learned = KINDS[context.model], {"on": np.ones(1)}
        self.working = {
            "model": np.zeros((TEAM, MODEL_SIZE)),
            "moments": np.zeros((TEAM, FEATURES + 2, FEATURES + 2)),
            "trails": np.zeros((0, TRAIL_SIZE)),
            "places": np.zeros((0, TEAM, 2)),
        }
        if self.kind == NETWORK:
            self._draw_networks(self.working["model"])
        self._metrics: dict[str, Json] = {}

    def _draw_networks(self, model: Floats) -> None:
        """Give each row a network whose parameters are uniform from -1 to 1, drawn unit by unit."""
        model[:, : len(NETWORK_LAYOUT)] = NETWORK_LAYOUT
        draws = 2.0 * self.uniform(0, TEAM, NETWORK_SIZE - len(NETWORK_LAYOUT)) - 1.0
        for network, numbers in zip(model, map(iter, draws), strict=True):
            for weight, bias, _ in unpack(network):
                assert bias is not None
                for unit, row in enumerate(weight):
                    row[:], bias[unit] = [next(numbers) for _ in row], next(numbers)

    def update(self, lesson: Lesson) -> None:
        sightings, self._metrics = self.context.reader.read(lesson).open_play, {}
        trails, places = sightings["trail"], sightings["opponents"]
        seen = places[:, :, 0] != UNSEEN
        if seen.any() and self._is_ready():
            expected = self.predict(trails)
            error = float(np.linalg.norm(expected - places, axis=2)[seen].mean())
            last = {"predicted": expected[-1, seen[-1]].round(1), "true": places[-1, seen[-1]].round(1)}
            self._metrics = {"opponents": {name: each.tolist() for name, each in last.items()} | {"error": error}}
        self.fit(lesson.tick, trails, places)

    def fit(self, tick: int, trails: Floats, places: Floats) -> None:
        """Learn from more sightings."""
        working = self.working
        working["moments"] += fitting.moments_of(fitting.features_of(trails), places)
        if self.kind == NETWORK:
            for name, new in ("trails", trails), ("places", places):
                working[name] = np.concatenate([working[name], new])[-SAMPLES:]
            order = self.uniform(tick, EPOCHS, len(working["trails"])).argsort(axis=1).ravel()
            fitting.backpropagate(working["model"], working["trails"], working["places"], order, RATE)
        elif self.kind == SBSP:
            working["model"] = fitting.fit_sbsp(working["moments"])
        else:
            working["model"] = fitting.regress(working["moments"]).reshape(TEAM, MODEL_SIZE)

    def predict(self, trails: Floats) -> Floats:
        return fitting.predict(self.kind, self.working["model"], trails)

    def _is_ready(self) -> bool:
        counts = self.working["moments"][:, 0, 0]
        return bool(counts.any() and counts[counts > 0].min() >= ENOUGH)

    def write_orders(self, tick: int, orders: TeamPolicy) -> None:
        if self._is_ready():
            seen = self.working["moments"][:, :1, 0] > 0
            orders["model_kind"], orders["model"] = self.kind, self.working["model"].round(3) * seen

    def metrics(self) -> dict[str, Json]:
        return self._metrics
