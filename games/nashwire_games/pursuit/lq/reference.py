"""The true game's Nash solution, found when it is first asked for, and how far a policy is from it."""

from functools import cached_property

import numpy as np

from nashwire_games.interface import Arrays, Floats, Mask
from nashwire_games.pursuit.lq import scores
from nashwire_games.pursuit.lq.nash import Solution, best_play, saddle_point
from nashwire_games.pursuit.lq.parameters import LQParameters
from nashwire_games.pursuit.lq.reduced import Riccati, TickTooLong
from nashwire_games.pursuit.lq.riccati import NoSolution
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json


class Reference:
    """The yardstick for one A. A game need have no saddle point unless `require` is called."""

    def __init__(self, A: Floats, lq: LQParameters) -> None:
        self.A, self._lq, self._everyone = A, lq, np.ones(len(lq.kind), dtype=bool)
        self._teams: dict[tuple[bytes, bool], Solution] = {}  # only the last
        self._other: dict[bytes, Reference] = {}
        # The first policy's, which the episodes of a sweep share, and the last one's.
        self._assessed: dict[tuple[bytes, bool], tuple[float, scores.Value | None]] = {}

    def of_game(self, lq: LQParameters) -> "Reference":
        """The yardstick for the same A with other weights. The last one is kept."""
        key = lq.R.tobytes() + lq.kind.tobytes()
        if key not in self._other:
            self._other = {key: Reference(self.A, lq)}
        return self._other[key]

    @cached_property
    def _found(self) -> Solution | NoSolution:
        try:
            return saddle_point(Riccati(self.A, self._lq), self._lq, self._everyone[:-1])
        except NoSolution as error:
            return error.with_traceback(None)

    @property
    def nash(self) -> Solution | None:
        """The whole team's solution, if there is one that can be played at this dt."""
        return self._found if isinstance(self._found, Solution) else None

    def require(self) -> Solution:
        """`nash`, or an `InputError` that says why there is none."""
        if isinstance(found := self._found, Solution):
            return found
        if isinstance(found, TickTooLong):
            raise InputError(f"dt: the game cannot be played: {found}. Shorten dt, or raise R")
        try:
            self.best_play(~self._everyone)
        except NoSolution:
            raise InputError(
                "dynamics: the game has no saddle point, since a pursuer cannot close in even on an evader that "
                "coasts. B must reach, and Q must weigh, every motion that A does not damp"
            ) from None
        raise InputError(
            f"evader.R: the game has no saddle point: {found}. The evader's control is too cheap for the team to "
            "close in. Raise evader.R, or lower the pursuers' R"
        )

    def saddle_point_of(self, members: Mask) -> Solution | None:
        """The solution of the game of just these pursuers, (N,), if it has a saddle point."""
        if members.all():
            return self.nash
        try:
            return saddle_point(Riccati(self.A, self._lq), self._lq, members)
        except NoSolution:
            return None

    def best_play(self, team: Mask, *, communication: bool = True) -> Solution:
        """What this team should play."""
        if communication and team.all():
            return self.require()
        key = team.tobytes(), communication
        if (found := self._teams.get(key)) is None:
            found = best_play(Riccati(self.A, self._lq), self._lq, team, communication=communication)
            self._teams = {key: found}
        return found

    def assess(self, policy: Arrays, team: Mask, starts: Floats, *, evader: bool) -> dict[str, Json]:
        """Figures on a policy for this team. The evader's gains count only if it plays them."""
        if self.nash is None:
            return {}
        if not team[:-1].any():  # with no pursuer there are no gains to compare
            return dict.fromkeys(("exploitability", "exploitable_without_bound", "nash_distance"))
        gains: Arrays = {name: policy[name] for name in ("own", "shared", "dense_gains") if name in policy}
        key, nash = (b"".join(array.tobytes() for array in (*gains.values(), team)), evader), self.best_play(team)
        if (found := self._assessed.get(key)) is None:
            found = self._compare(gains, nash, evader=evader)
            self._assessed = dict([*list(self._assessed.items())[:1], (key, found)])
        (distance, reply), value = found, nash.value(starts)
        worst = reply(starts) if reply and value > 0 else None
        return {
            "exploitability": None if worst is None or worst == np.inf else max(0.0, worst / value - 1),
            "exploitable_without_bound": None if worst is None else worst == np.inf,
            "nash_distance": distance,
        }

    def _compare(self, gains: Arrays, nash: Solution, *, evader: bool) -> tuple[float, scores.Value | None]:
        lq, ideal = self._lq, nash.policy
        if "dense_gains" in gains:
            (_, ideal), (lq, gains) = (scores.one_group_each(lq, each, nash.members) for each in (ideal, gains))
        distance = scores.distance(lq, gains, ideal, nash.members, evader=evader)
        if nash.note:  # this team has no saddle point
            return distance, None
        # What a best reply adds is of the order of the squared distance, which is then below rounding.
        return distance, nash.value if distance < 1e-9 else scores.best_response(self.A, lq, gains, nash.members)
