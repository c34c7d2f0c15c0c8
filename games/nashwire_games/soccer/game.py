"""Soccer as the runtime sees it."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache

import numpy as np

from nashwire_games.interface import Arrays, Belief, Floats, Game, Policies, Trajectory, World
from nashwire_games.soccer import network, player_types, rules, tasks
from nashwire_games.soccer.cycle import slot_of, step
from nashwire_games.soccer.orders import OPTIONS, REPORT_SIZE, TEAM_POLICY
from nashwire_games.soccer.plans import Pool
from nashwire_games.soccer.records import fill
from nashwire_games.soccer.rules import SIDES, TEAM
from nashwire_games.soccer.shapes import SHAPES, delaunay
from nashwire_games.soccer.state import (
    STATE,
    STATE_SIZE,
    Match,
    SensedState,
    TaskState,
    columns_of,
    first_state,
    named,
    new_match,
)
from nashwire_games.soccer.statistics import frames_of, statistics
from nashwire_games.soccer.styles import STYLES, Tuning
from nashwire_games.soccer.tactics import learned_labels
from nashwire_games.soccer.values import SAMPLE_SIZE
from nashwire_games.soccer.view import SHORT_VIEW_SIZE, VIEW, VIEW_SIZE, show
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json
from nashwire_schemas.plans import built_in_plans
from nashwire_schemas.soccer import Samples, Side, SoccerScenario


def _state_size(task: bool, limited_vision: bool) -> int:
    return SensedState.dtype.itemsize // 8 if limited_vision else STATE_SIZE + task * TaskState.dtype.itemsize // 8


class SoccerWorld(World):
    def __init__(self, match: Match, right_size: int | None = None) -> None:
        self.match, whole = match, first_state(match, right_size)
        self.record: SensedState = whole.view(SensedState.dtype)[0]
        self._flat = whole[: _state_size(match.task.kind > 0, match.limited_vision > 0)]
        if match.task.kind:
            tasks.place(self.record, match, int(match.seed))
        self._numbers = np.zeros(VIEW_SIZE, np.int64)
        self._view = self._numbers.view(VIEW)[0]

    @property
    def state(self) -> Floats:
        return self._flat

    @state.setter
    def state(self, state: Floats) -> None:
        self._flat[:] = state

    def view(self, tick: int, belief: Belief) -> Json:
        show(self.record, self._view)
        return self._numbers[: VIEW_SIZE if self.match.limited_vision else SHORT_VIEW_SIZE].tolist()

    def step(self, tick: int, actions: Floats, presence: Floats, reported: Sequence[list[float] | None]) -> None:
        # A copy has the one array type that `step` is compiled for, also when the record's arrays are read-only.
        step(self.record, self.match, tick, np.array(actions, np.float64, order="C"), np.array(presence, np.float64))

    def dismissed(self) -> list[int]:
        """The players who are sent off."""
        if not (sent_off := int(self.record["sent_off"])):
            return []
        left_size = int(self.match.side_size)
        return [
            slot if slot < TEAM else slot - TEAM + left_size for slot in range(rules.PLAYERS) if sent_off >> slot & 1
        ]

    def outcome(self, tick: int) -> str | None:
        return tasks.OUTCOMES[tasks.outcome(self.record)]


def _tactics(key: str, side: Side) -> dict[str, Json]:
    """The part of a playbook that a scenario's `[left]` or `[right]` table decides."""
    if side.style not in STYLES:
        raise InputError(f"{key}.style: there is no style called {side.style!r}. Use one of {', '.join(STYLES)}")
    style = STYLES[side.style]
    for name in side.tuning.keys() - set(Tuning._fields):
        known = ", ".join(get_close_matches(name, Tuning._fields) or Tuning._fields)
        raise InputError(f"{key}.tuning.{name} is not a known key. Use one of {known}")
    formation = side.formation or style.formation
    if isinstance(formation, Samples):
        shape = delaunay(formation.lines, formation.balls, formation.positions)
    elif formation in SHAPES:
        shape = SHAPES[formation]()
    else:
        raise InputError(
            f"{key}.formation: there is no formation called {formation!r}. Use one of {', '.join(SHAPES)}, or samples"
        )
    return {
        "style": style.tuning._asdict() | side.tuning,
        "formation": shape,
        "limited_vision": side.vision == "limited",
    }


def _name_of(slot: int) -> str | None:
    return None if slot == rules.NOBODY else f"{SIDES[slot // TEAM]}-{slot % TEAM + 1}"


def _sizes(scenario: SoccerScenario) -> tuple[int, int]:
    given = scenario.left.players, scenario.right.players
    if scenario.task is None and given != (None, None):
        raise InputError("left.players, right.players: only a task has unequal sides. Use players")
    left, right = (scenario.players if size is None else size for size in given)
    if left == 0 or max(left, right) > scenario.players:
        raise InputError(f"left.players must be from 1, and it and right.players at most players = {scenario.players}")
    return left, right


_PITCH = [-rules.HALF_LENGTH, -rules.HALF_WIDTH, rules.HALF_LENGTH, rules.HALF_WIDTH]
_EVENT_COLUMNS = [columns_of(STATE).index(name) for name in ("score.0", "score.1", "booked", "sent_off")]


@cache
def _built_in_pool() -> Pool:
    return Pool(built_in_plans())


class SoccerPolicies(Policies):
    def labels(self) -> dict[str, list[list[str] | None]]:
        by_option = [None, None, list(OPTIONS)]
        return {"tuning": [None, list(Tuning._fields)], "bias": by_option, "attack": by_option} | learned_labels()


class SoccerGame(Game):
    scenario: SoccerScenario
    dt = rules.CYCLE
    body_size = 0

    def __init__(self, scenario: SoccerScenario) -> None:
        self.scenario = scenario
        self.sizes = _sizes(scenario)
        self.side_size, task = self.sizes[rules.LEFT], scenario.task
        self.agents = tuple(
            f"{side}-{n + 1}" for side, size in zip(SIDES, self.sizes, strict=True) for n in range(size)
        )
        self.ticks = round(scenario.duration / self.dt) if task else 2 * round(scenario.duration / self.dt / 2)
        self.half = self.ticks + 1 if task else self.ticks // 2  # a task has no half-time
        self.task = tasks.rules_of(task, self.sizes, self.ticks) if task else {}
        self.truncating = ("time_over",) if task else ()
        self._has_goalie = [first in tasks.goalies(task.kind if task else None) for first in (0, TEAM)]  # by side
        self._sampled = not task and "pitch_q" in scenario.learner.methods
        self.sensed_size = REPORT_SIZE + bool(task) * network.Decision.dtype.itemsize // 8 + self._sampled * SAMPLE_SIZE
        self.actions = scenario.actions or ("skills" if task else "commands")
        self.action_choices = {"skills": network.SKILL_COUNT, "hybrid": len(network.HYBRID_ACTIONS)}.get(
            self.actions, 0
        )
        self.observation_bounds = (-1.0, 1.0) if self.action_choices else None
        self._tactics = [_tactics("left", scenario.left), _tactics("right", scenario.right)]
        # Only a match with limited vision has senses in its states and views, and the longer actions.
        self.limited_vision = self.simulated and any(side["limited_vision"] for side in self._tactics)
        self.action_size = rules.LONG_ACTION_SIZE if self.limited_vision else rules.ACTION_SIZE
        self.action_sizes = [range(rules.ACTION_SIZE, self.action_size + 1)] * len(self.agents)
        self.sides, self.policies = list(map(self.side_of, range(len(self.agents)))), SoccerPolicies()
        self.rules_version = 2 if self.limited_vision else 1
        self.pool = Pool(built_in_plans() + scenario.plans) if scenario.plans else _built_in_pool()
        self.types = [player_types.DEFAULT] * TEAM  # by shirt, alike for both teams
        if scenario.player_types == "mixed":
            kinds = player_types.draw_types(scenario.seed)
            self.types = [kinds[index] for index in player_types.line_up(kinds)]

    @property
    def goalies(self) -> list[int]:
        """The slots of the players who may catch the ball."""
        return tasks.goalies(self.scenario.task.kind if self.scenario.task else None)

    def state_columns(self) -> list[str]:
        return columns_of(SensedState.dtype)[: _state_size(bool(self.task), self.limited_vision)]

    def action_columns(self) -> list[str]:
        return list(rules.ACTION_PARTS[: self.action_size])

    def action_bounds(self, seat: int) -> tuple[list[float], list[float]]:
        """Those of an action's numbers besides its choice, if it has `action_choices`."""
        if self.actions == "commands":
            return [rules.WAIT] + [-180.0] * 5, [rules.MOVE] + [180.0] * 5
        return ([-1.0] * 2, [1.0] * 2) if self.actions == "hybrid" else ([], [])

    def rewards(self, first: int, trajectory: Trajectory) -> Floats:
        """A goal is worth 1 to each player of the team that scored, and -1 to the others. In keepaway a second is."""
        gains = np.diff(named(trajectory.states)["score"], axis=0) @ [1.0, -1.0]
        gains += self.dt * (self.task.get("kind") == tasks.KEEPAWAY)
        rewards: Floats = np.outer(gains, np.repeat([1.0, -1.0], self.sizes)) + 0.0
        return rewards

    def events(self, states: Floats) -> list[tuple[int, str, str | None, str]]:
        """Goals, each with the last player to touch the ball, and cards."""
        rows, found = named(states), list[tuple[int, str, str | None, str]]()
        for row in np.flatnonzero((states[1:, _EVENT_COLUMNS] != states[:-1, _EVENT_COLUMNS]).any(axis=1)).tolist():
            before, now = rows[row], rows[row + 1]
            if (now["score"] != before["score"]).any():
                found.append((row + 1, "goal", _name_of(int(now["toucher"])), "{:.0f} : {:.0f}".format(*now["score"])))
            for kind, field in ("yellow_card", "booked"), ("red_card", "sent_off"):
                new = int(now[field]) & ~int(before[field])
                found += [(row + 1, kind, _name_of(slot), "") for slot in range(rules.PLAYERS) if new >> slot & 1]
        return found

    def resolved_settings(self) -> dict[str, Json]:
        sides = {
            side: {"tuning": tactics["style"], "formation": tactics["formation"]}
            for side, tactics in zip(SIDES, self._tactics, strict=True)
        }
        plans = [plan.model_dump(mode="json") for plan in built_in_plans() + self.scenario.plans]
        return sides | {"task": self.task or None, "plans": plans, "player_types": self.types}

    def world(self) -> SoccerWorld:
        match = new_match(self.scenario.seed, self.half, self.side_size, self.scenario.noise, self.types * 2)
        fill(match, {"limited_vision": self.limited_vision, "task": self.task})
        match.goalies[np.logical_not(self._has_goalie)] = rules.NOBODY
        return SoccerWorld(match, self.sizes[rules.RIGHT])

    def side_of(self, seat: int) -> int:
        return int(seat >= self.side_size)

    def belief(self) -> Belief:
        seats = len(self.agents)
        return Belief(np.zeros((seats, self.sensed_size)), np.zeros(seats, dtype=np.int64), np.ones(seats, dtype=bool))

    def briefing(self, seat: int) -> Json:
        side, shirt = divmod(slot_of(seat, self.side_size), TEAM)
        playbook: Json = {"seed": self.scenario.seed, "side": side, "half": self.half, "sampled": self._sampled}
        playbook |= self._tactics[side]
        ours_first = slice(None, None, 1 - 2 * side)
        playbook |= {"sizes": list(self.sizes)[ours_first], "goalies": self._has_goalie[ours_first], "region": _PITCH}
        if task := self.scenario.task:
            x0, y0, x1, y1 = task.region
            playbook |= {"task": self.task["kind"], "region": [-x1, -y1, -x0, -y0] if side else task.region}
            playbook["roles"] = list(range(TEAM)) if self._has_goalie[side] else tasks.ATTACKERS
        return {"shirt": shirt, "types": self.types * 2, "playbook": playbook | {"stages": self.pool.stages}}

    def share(self, policy: Arrays, seat: int) -> Json:
        """The team's orders, less those that are all zero. Only players who cannot see everything need the model."""
        side = self.side_of(seat)
        names = (name for name in TEAM_POLICY.names or () if name != "model" or self._tactics[side]["limited_vision"])
        share = {name: policy[name][side].tolist() for name in names if policy[name][side].any()}
        return share | ({"network": weights} if (weights := network.network_of(policy, side)) else {})

    def picture(self, state: Floats) -> dict[str, Json]:
        now = named(state)
        players = [now["players"][slot_of(seat, self.side_size)] for seat in range(len(self.agents))]
        return {
            "time": int(now["time"]),
            "mode": rules.mode_name(int(now["mode"]), int(now["side"]), bool(now["holder"] != rules.NOBODY)),
            "score": now["score"].astype(int).tolist(),
            "ball": {name: float(now["ball"][name]) for name in ("x", "y", "vx", "vy")},
            "players": {
                agent: {name: float(player[name]) for name in ("x", "y", "vx", "vy", "body", "neck", "stamina")}
                for agent, player in zip(self.agents, players, strict=True)
                if player["present"]
            },
        }

    def summary(self, trajectory: Trajectory, metrics: dict[str, Json]) -> dict[str, Json]:
        frames = frames_of(trajectory.states, self.goalies)
        episode = {"episode_seconds": (len(trajectory.states) - 1) / 10, "goal_rate": frames.score[rules.LEFT] > 0}
        return {"score": list(frames.score), **(episode if self.task else {}), **statistics(frames)}

    def conclusion(self, summary: dict[str, Json]) -> list[str]:
        if self.task:
            return [f"The episode ended as {summary['outcome']} after {summary['episode_seconds']:g} s."]
        left, right = summary["score"]
        share = summary["play_on_share"]
        in_play = "the clock never ran" if share is None else f"the ball was in play {share:.0%} of the time"
        return [
            f"Left ({self.scenario.left.style}) {left} : {right} right ({self.scenario.right.style}).",
            f"{summary['shots']} shots and {summary['completed_passes']} completed passes; {in_play}.",
        ]
