"""The pursuer and the evader. They differ only in their gains, and need nothing beyond the standard library."""

from nashwire_games.interface import Move, Player
from nashwire_games.pursuit.tick import PROBE, Matrix, Vector, foresee, integrate, sense
from nashwire_schemas.chance import normal
from nashwire_schemas.messages import Json

_PROBE_TICKS = 5  # how long each probing value is held: white noise would hardly move a body


def steer(
    own: Matrix,
    shared: Matrix,
    sensed: Vector,
    evader: Vector,
    means: Vector,
    moving: int,
    evader_age: float,
    means_age: float,
    out: Vector,
) -> None:
    """u = -own (sensed - evader) - shared means, with old values extrapolated over their age in seconds.

    Like the functions in `nashwire_games.pursuit.tick`, this runs plain or compiled to the same bits.
    """
    n = len(sensed)
    for row in range(len(out)):
        total = 0.0
        for i in range(n):
            total += own[row][i] * (sensed[i] - foresee(evader, 0, i, moving, evader_age))
        for start in range(0, len(means), n):
            for i in range(n):
                total += shared[row][start + i] * foresee(means, start, i, moving, means_age)
        out[row] = 0.0 - total


def explore(probe: float, seed: int, seat: int, tick: int, out: Vector) -> None:
    """Add the probing signal that the learner asks for."""
    if probe > 0.0:
        for row in range(len(out)):
            out[row] += probe * normal(seed, PROBE, seat, tick // _PROBE_TICKS, row)


class PursuitPlayer(Player):
    """A simulated body under a linear policy."""

    def __init__(self, briefing: Json) -> None:
        self._seat, self._seed, self._dt = briefing["seat"], briefing["seed"], briefing["dt"]
        self._drift, self._drive = briefing["drift"], briefing["drive"]
        self._moving, self._sigma = briefing["moving"], briefing["sensor"]
        self._body: list[float] = []
        self._sensed: list[float] | None = None

    def adopt(self, share: Json) -> None:
        self._own, self._shared, self._probe = share["own"], share["shared"], share["probe"]

    def take_up(self, body: list[float]) -> None:
        self._body, self._sensed = body, None

    def play(self, tick: int, view: Json | None, age: int) -> Move:
        u = [0.0] * len(self._own)
        if view is not None:
            sensed = self._sensed or self._sense(tick)
            evader_age, means_age = (age + view["evader_age"]) * self._dt, age * self._dt
            steer(
                self._own, self._shared, sensed, view["evader"], view["means"], self._moving, evader_age, means_age, u
            )
            explore(self._probe, self._seed, self._seat, tick, u)
        before, self._body = self._body, [0.0] * len(self._body)
        integrate(self._drift, self._drive, before, u, self._body)
        self._sensed = self._sense(tick + 1)
        return Move(u, self._body, self._sensed if self._sigma else [])

    def _sense(self, tick: int) -> list[float]:
        sensed = [0.0] * len(self._body)
        sense(self._body, self._sigma, self._seed, self._seat, tick, sensed)
        return sensed
