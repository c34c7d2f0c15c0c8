"""Where a defending player stands: at the place that the team's plan assigns, or one of greater learned value.

The candidates are the assigned place, its post in the formation, the ball, and either side of the three opponents
nearest to that post. A choice holds for a second, and follows its opponent.
"""

from nashwire_agents.soccer.model import Memory, Tactics, WorldModel
from nashwire_agents.soccer.skills.odds import threat
from nashwire_games.soccer.geometry import clamp, length, unit
from nashwire_games.soccer.physics import EXPLORATION
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.roles import DEFENDER, GOALKEEPER
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, NOBODY, PLAYERS, TEAM
from nashwire_games.soccer.values import CONTEXT_SIZE, MARK_SIZE, MARKING, STANCES
from nashwire_schemas import rng

ASSIGNED, ZONE, PRESS, GOAL_SIDE, BALL_SIDE = range(len(STANCES))
STANCE_COUNT, MARKABLE = len(STANCES), 3
HOLDS = 10  # cycles
MARK_RANGE, PRESS_RANGE, COVER_RANGE = 15.0, 10.0, 7.0  # metres
EPSILON = 0.15


@inner
def _place(world: WorldModel, memory: Memory, stance: int, opponent: int) -> tuple[float, float]:
    me, other = world.bodies[memory.me], world.bodies[max(opponent, TEAM)]
    if stance == ZONE:
        return me.home_x, me.home_y
    if stance == PRESS:
        return world.focus_x - 0.5, world.focus_y
    if stance == ASSIGNED or not other.present:
        return me.post_x, me.post_y
    x, y = other.rest_x + other.vx, other.rest_y + other.vy
    (goal_x, goal_y), (ball_x, ball_y) = unit(-HALF_LENGTH - x, -y), unit(world.focus_x - x, world.focus_y - y)
    to_goal, to_ball = (1.2, 0.3) if stance == GOAL_SIDE else (0.3, 1.3)
    return x + to_goal * goal_x + to_ball * ball_x, y + to_goal * goal_y + to_ball * ball_y


@inner
def _off_lane(world: WorldModel, x: float, y: float, to_x: float, to_y: float) -> float:
    """The distance of (x, y) from the ball's way to another point."""
    dx, dy, way_x, way_y = x - world.focus_x, y - world.focus_y, to_x - world.focus_x, to_y - world.focus_y
    share = clamp((dx * way_x + dy * way_y) / (way_x * way_x + way_y * way_y + 1e-9), 0.15, 1.0)
    return length(dx - share * way_x, dy - share * way_y)


@inner
def _survey(world: WorldModel, memory: Memory) -> float:
    """Note each opponent's threat, and how near team-mates' posts are to it and its lane. Gives their least x."""
    line = 0.0
    for shirt in range(TEAM):
        other, row = world.bodies[TEAM + shirt], memory.exposure[shirt]
        in_reach = other.present and length(other.x - world.focus_x, other.y - world.focus_y) < 35.0
        row[0] = (0.1 + threat(-other.x, other.y)) * (in_reach and TEAM + shirt != world.rival)
        row[1], row[2] = COVER_RANGE, 0.5 * COVER_RANGE
        for index in range(TEAM):
            mate = world.bodies[index]
            if index != memory.me and mate.line > GOALKEEPER:
                line = min(line, mate.post_x)
                if row[0]:
                    row[1] = min(row[1], length(mate.post_x - other.x, mate.post_y - other.y))
                    row[2] = min(row[2], _off_lane(world, mate.post_x, mate.post_y, other.x, other.y))
    return line


@inner
def _describe(world: WorldModel, memory: Memory, stance: int, opponent: int, line: float) -> None:
    """Fill `memory.features` in the order of `MARK_FEATURES`."""
    me, out, (x, y) = world.bodies[memory.me], memory.features[STANCE_COUNT:], _place(world, memory, stance, opponent)
    for each in range(STANCE_COUNT):
        memory.features[each] = each == stance
    cover, lanes, spacing = 0.0, 0.0, 6.0
    for index in range(TEAM):
        mate, other, row = world.bodies[index], world.bodies[TEAM + index], memory.exposure[index]
        if index != memory.me and mate.line > GOALKEEPER:
            spacing = min(spacing, length(mate.post_x - x, mate.post_y - y))
        if row[0]:
            cover += row[0] * max(0.0, row[1] - length(other.x - x, other.y - y))
            lanes += row[0] * max(0.0, row[2] - _off_lane(world, x, y, other.x, other.y))
    out[0] = stance == memory.stance and opponent == memory.marked
    out[1], out[2] = min(length(x - me.home_x, y - me.home_y), 20.0) / 8.0, min(length(x - me.x, y - me.y), 20.0) / 8.0
    out[3], out[4], out[5] = min(cover / 2.0, 3.0), min(lanes, 3.0), spacing / 6.0
    out[6], out[7] = (x - me.home_x) / 8.0, (length(x + HALF_LENGTH, y) - length(me.x + HALF_LENGTH, me.y)) / 8.0
    out[8] = clamp(line - x, 0.0, 10.0) / 4.0


@inner
def _list_candidates(world: WorldModel, memory: Memory) -> int:
    """Fill `memory.stances` with pairs of a stance and an opponent, and count them."""
    me, rows, taken = world.bodies[memory.me], memory.stances, 1 << max(world.rival, 0)
    count = 3 if length(me.x - world.focus_x, me.y - world.focus_y) < PRESS_RANGE else 2
    for stance in range(count):
        rows[stance, 0], rows[stance, 1] = stance, NOBODY
    for _ in range(MARKABLE):
        found, least = NOBODY, MARK_RANGE
        for index in range(TEAM, PLAYERS):
            distance = length(world.bodies[index].x - me.home_x, world.bodies[index].y - me.home_y)
            if distance < least and world.bodies[index].present and not taken >> index & 1:
                found, least = index, distance
        if found != NOBODY:
            rows[count, 0], rows[count, 1], rows[count + 1, 0], rows[count + 1, 1] = GOAL_SIDE, found, BALL_SIDE, found
            count, taken = count + 2, taken | 1 << found
    return count


@inner
def _choose(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    count, line, told = _list_candidates(world, memory), _survey(world, memory), memory.sample.features
    explore, pick, _, _ = rng.draw(memory.seed, EXPLORATION, tactics.side * TEAM + memory.me, memory.tick, 1)
    drawn = int(pick * count) if explore < EPSILON * tactics.policy.exploration else NOBODY
    contexts = 1.0, clamp((-world.focus_x - 15.0) / 20.0, 0.0, 1.0), 1.0 * (world.bodies[memory.me].line == DEFENDER)
    for index in range(len(told)):
        told[index] = contexts[index - MARK_SIZE] if 0 <= index - MARK_SIZE < CONTEXT_SIZE else 0.0
    told[MARK_SIZE + CONTEXT_SIZE] = world.focus_x / HALF_LENGTH
    told[MARK_SIZE + CONTEXT_SIZE + 1] = world.focus_y / HALF_WIDTH
    best, most = 0, -1e300
    for row in range(count):
        _describe(world, memory, memory.stances[row, 0], memory.stances[row, 1], line)
        value = 0.001 * tactics.style.mark_habit * (row == ASSIGNED)
        for index in range(MARK_SIZE):
            told[index] += memory.features[index] * ((row == drawn) - 1.0 / count)
            for context in range(CONTEXT_SIZE):
                value += contexts[context] * tactics.policy.marking[context, index] * memory.features[index]
        if value > most:
            best, most = row, value
    if drawn != NOBODY:
        best, memory.sample.kind = drawn, MARKING
    memory.stance, memory.marked = memory.stances[best, 0], memory.stances[best, 1]
    memory.stance_until = memory.tick + HOLDS


@inner
def marking_place(world: WorldModel, tactics: Tactics, memory: Memory, x: float, y: float) -> tuple[float, float]:
    """Where to defend, by the team's learned values. (x, y) is the assigned place."""
    if memory.tick >= memory.stance_until:
        _choose(world, tactics, memory)
    return (x, y) if memory.stance == ASSIGNED else _place(world, memory, memory.stance, memory.marked)
