"""Carrying out the plans that the platform picked. Each player keeps track alone, and players who see alike agree.

One who returns in the middle of a plan starts another, and is back in step when the ball next changes hands or stops.
"""

from nashwire_agents.soccer.model import KEEP_PLACE
from nashwire_agents.soccer.reading import ONSIDE_BY
from nashwire_games.soccer.geometry import clamp, length
from nashwire_games.soccer.orders import DRAWS, OPTIONS, SLOT
from nashwire_games.soccer.plans import PARTS, SHIFT, STAY, situation_of
from nashwire_games.soccer.records import Record, inner
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, NOBODY, PLAY_ON, TEAM

BEAT = 5  # a plan begins, and a sighting is reported, on every fifth tick
PRESSURE = 4.0  # metres
OPTION_COUNT, PART_COUNT = len(OPTIONS), len(PARTS)


@inner
def is_pressed(scene: Record, first: int, x: float, y: float) -> bool:
    """Whether a player of the team whose bodies begin at `first` is close to (x, y)."""
    for index in range(first, first + TEAM):
        body = scene.bodies[index]
        if body.present and length(body.x - x, body.y - y) < PRESSURE:
            return True
    return False


@inner
def _receiver(book: Record, plan: Record) -> int:
    """The role that this stage wants the ball to go to."""
    part = book.stages.receiver[plan.stage]
    return NOBODY if plan.number == 0 or part == NOBODY else int(book.cast[plan.flank, part])


@inner
def _enter(scene: Record, book: Record, mind: Record, stage: int) -> None:
    plan = mind.plan
    if stage == book.stages.end[plan.number - 1]:
        plan.number = 0
    else:
        plan.stage, plan.until = stage, mind.tick + book.stages.cycles[stage]
        plan.x, plan.y = scene.focus_x, scene.focus_y


@inner
def follow_plan(scene: Record, book: Record, mind: Record) -> None:
    """End the plan, go on to its next stage, or begin the one picked for this situation. A pick is used once."""
    plan, x, y = mind.plan, scene.focus_x, scene.focus_y
    if scene.mode != PLAY_ON or plan.ours != scene.attacking:
        plan.number = 0
    if plan.number:
        has_ball = scene.mate != NOBODY and scene.bodies[scene.mate].cycles == 0
        if mind.tick >= plan.until or (has_ball and book.orders.roles[scene.mate] == _receiver(book, plan)):
            _enter(scene, book, mind, plan.stage + 1)
    if plan.number == 0 and scene.mode == PLAY_ON and mind.tick % BEAT == 0:
        ours, slot = scene.attacking != 0, mind.tick // SLOT
        situation = situation_of(ours, x, y, is_pressed(scene, TEAM if ours else 0, x, y))
        pick = book.orders.picks[slot % DRAWS, situation]
        if pick and (slot != plan.slot or situation != plan.situation):
            plan.number, plan.began, plan.slot, plan.situation = pick, mind.tick, slot, situation
            plan.ours, plan.flank = ours, y > 0.0
            _enter(scene, book, mind, book.stages.first[pick - 1])


@inner
def add_plan(book: Record, mind: Record) -> None:
    """Make what the stage prefers count in the choice of the player with the ball."""
    mind.favourite = _receiver(book, mind.plan)
    if mind.plan.number:
        for option in range(OPTION_COUNT):
            mind.extra[option] += book.stages.prefer[mind.plan.stage, option]


@inner
def planned_post(scene: Record, book: Record, mind: Record) -> tuple[float, float]:
    """Where the stage wants this player, onside; or its usual post if it has no part, or an opponent to mark."""
    me, plan, moves = scene.bodies[mind.me], mind.plan, book.stages.moves
    if plan.number and me.job == KEEP_PLACE:
        for part in range(PART_COUNT):
            kind = moves[plan.stage, part, 0]
            if kind != STAY and book.cast[plan.flank, part] == book.orders.roles[mind.me]:
                x = (me.post_x if kind == SHIFT else plan.x) + moves[plan.stage, part, 1]
                y = (me.post_y if kind == SHIFT else plan.y) + moves[plan.stage, part, 2] * (2 * plan.flank - 1)
                limit = min(scene.offside_line - ONSIDE_BY, HALF_LENGTH - 2.0)
                return clamp(x, 1.0 - HALF_LENGTH, limit), clamp(y, 1.0 - HALF_WIDTH, HALF_WIDTH - 1.0)
    return me.post_x, me.post_y
