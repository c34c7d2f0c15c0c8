"""Who says what, and what a listener makes of it.

Only one team-mate is heard in a cycle. All listen to the one who is first to the ball, who tells of the ball. That one
listens to the others in turn, who in attack tell it of the players that they see around it.
"""

import math

from nashwire_agents.soccer.kalman import VX, VY, Track, X, Y, correct, restart
from nashwire_agents.soccer.model import Memory, Tactics, WorldModel
from nashwire_agents.soccer.perception import say_codec
from nashwire_agents.soccer.perception.neck_control import LOOK_AHEAD
from nashwire_agents.soccer.perception.ranking import UNRANKED, first_of, ranked
from nashwire_agents.soccer.perception.say_codec import (
    BALL,
    FIRST_TRIO,
    NO_BALL,
    NOTES,
    PLAN,
    PLAYER,
    PLAYER_NOTES,
    field,
    packed,
)
from nashwire_agents.soccer.tracker import Tracker
from nashwire_games.soccer.geometry import forward, length
from nashwire_games.soccer.orders import PASS, THROUGH_PASS
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.rules import BALL_DECAY, NOBODY, PLAYERS, TEAM

LEAST_ERROR = 0.12  # metres, of a ball that is told of with the least doubt
FORESIGHT = 3.0  # cycles over which an error of velocity counts as one of place
KICK_ERROR = 0.02  # of the velocity that a kicker expects
INFORMANTS = 4
CALL_HOLDS = 4  # cycles for which a player goes for a pass that was called for it


@inner
def _ball_error(ball: Track) -> float:
    covariance = ball.covariance
    return math.sqrt(
        abs(covariance[X, X] + covariance[Y, Y] + FORESIGHT**2 * (covariance[VX, VX] + covariance[VY, VY])) / 2.0
    )


@inner
def _hear_of_ball(tracker: Tracker, tick: int, speaker: int, news: int) -> None:
    """Believe a team-mate where it knows better."""
    ball, doubt = tracker.ball, field(BALL, news, 4)
    error = LEAST_ERROR * 2.0 ** max(doubt - 1.0, 0.0)
    if doubt == 0 or (doubt < NO_BALL and (ball.missing or error < _ball_error(ball))):
        x, y, vx, vy = field(BALL, news, 0), field(BALL, news, 1), field(BALL, news, 2), field(BALL, news, 3)
        restart(
            ball, x, y, vx, vy, error**2, (error / FORESIGHT) ** 2 + (KICK_ERROR * length(vx, vy)) ** 2 * (doubt == 0)
        )
        ball.age = ball.missing = 0.0
    if doubt == 0:
        tracker.kicker, tracker.called_until = speaker, tick + CALL_HOLDS if field(BALL, news, 5) == tracker.me else 0


@inner
def _hear_of_player(tracker: Tracker, speaker: int, note: int) -> None:
    """A note is as good as the speaker's eyes, whose error grows with the distance."""
    index, x, y = int(field(PLAYER, note, 0)), field(PLAYER, note, 1), field(PLAYER, note, 2)
    player, teller = tracker.players[index], tracker.players[speaker]
    if index == tracker.me:
        return
    noise = 0.05 if index == speaker else 0.15 + (0.03 * length(x - teller.means[X], y - teller.means[Y])) ** 2
    dx, dy = x - player.means[X], y - player.means[Y]
    if player.missing or dx * dx + dy * dy > 9.0 * (noise + player.covariance[X, X] + player.covariance[Y, Y]):
        if player.age <= 2.0 and not player.missing and index != speaker:
            return  # one of the two has the wrong shirt, and its own eyes come first
        restart(player, x, y, 0.0, 0.0, noise, 0.05)
    else:
        correct(player, X, x, y, (noise, 0.0, noise))
    player.age, player.missing = 1.0, 0.0


@inner
def _join_plan(world: WorldModel, tactics: Tactics, memory: Memory, note: int) -> None:
    """Players who see differently start different plans, so that of the first to the ball holds for all."""
    plan, stages, number = memory.plan, tactics.stages, int(field(PLAN, note, 0))
    stage = stages.first[max(number - 1, 0)] + int(field(PLAN, note, 1))
    if number == 0 or stage >= stages.end[number - 1]:
        plan.number = 0
    elif note != plan_note(tactics, memory):
        plan.number, plan.stage, plan.until = number, stage, memory.tick + stages.cycles[stage]
        plan.flank, plan.ours = int(field(PLAN, note, 2)), int(field(PLAN, note, 3))
        plan.x, plan.y = world.focus_x, world.focus_y


@inner
def listen(tracker: Tracker, world: WorldModel, tactics: Tactics, memory: Memory, speaker: int, words: int) -> None:
    if not 0 <= words < say_codec.MEANINGS:
        return
    if words >= FIRST_TRIO:
        words -= FIRST_TRIO
        for _ in range(say_codec.TRIO):
            _hear_of_player(tracker, speaker, words % PLAYER_NOTES)
            words //= PLAYER_NOTES
    else:
        _hear_of_ball(tracker, memory.tick, speaker, words // NOTES)
        if words % NOTES < PLAYER_NOTES:
            _hear_of_player(tracker, speaker, words % NOTES)
        else:
            _join_plan(world, tactics, memory, words % NOTES - PLAYER_NOTES)


@inner
def plan_note(tactics: Tactics, memory: Memory) -> int:
    plan = memory.plan
    stage = plan.stage - tactics.stages.first[plan.number - 1] if plan.number else 0
    return packed(PLAN, (float(plan.number), float(stage), float(plan.flank), float(plan.ours)))


@inner
def _player_note(tracker: Tracker, world: WorldModel, index: int) -> int:
    player = tracker.players[index]
    x, y = player.means[X] + player.means[VX] + player.dash_x, player.means[Y] + player.means[VY] + player.dash_y
    if world.delay:  # it is heard only when this command acts
        body, sign = world.bodies[index], forward(tracker.referee.end)
        x, y = x + sign * body.x - player.means[X], y + sign * body.y - player.means[Y]
    return packed(PLAYER, (float(index), x, y))


@inner
def _from_play(world: WorldModel, index: int) -> float:
    return length(world.bodies[index].x - world.focus_x - LOOK_AHEAD, world.bodies[index].y - world.focus_y)


@inner
def _most_telling(tracker: Tracker, world: WorldModel) -> tuple[int, int, int]:
    """Of the players just seen, the three that matter most and were seen best. The speaker fills any gap."""
    me = world.bodies[tracker.me]
    first = second = third = UNRANKED - 32 | tracker.me
    for index in range(PLAYERS):
        body, track = world.bodies[index], tracker.players[index]
        cost = _from_play(world, index) + 0.35 * length(body.x - me.x, body.y - me.y) + 6.0 * (index < TEAM)
        rank = ranked(cost, index, (track.present != 0.0) & (track.age == 0.0) & (index != world.mate))
        first, second, third = min(first, rank), min(second, max(first, rank)), min(third, max(second, rank))
    return first_of(first), first_of(second), first_of(third)


@inner
def _ball_news(tracker: Tracker, world: WorldModel, memory: Memory, kicking: bool) -> int:
    ball, sign = world.ball, forward(tracker.referee.end)
    vx, vy = sign * ball.vx + tracker.sent.kick_x, sign * ball.vy + tracker.sent.kick_y
    doubt = 1.0 + max(0.0, math.ceil(math.log2(max(_ball_error(tracker.ball), 0.01) / LEAST_ERROR)))
    doubt = 0.0 if kicking else float(NO_BALL) if ball.age + world.delay else doubt
    sent = (
        kicking
        and memory.chose
        and PASS <= memory.choice.option <= THROUGH_PASS
        and length(vx, vy) > 0.95 * memory.speed
    )
    receiver = memory.choice.receiver if sent else float(NOBODY)
    return packed(BALL, (sign * ball.x + vx, sign * ball.y + vy, BALL_DECAY * vx, BALL_DECAY * vy, doubt, receiver))


@inner
def _informant(tracker: Tracker, world: WorldModel, tick: int) -> int:
    """Whom the first to the ball listens to: in turn, the team-mates nearest to it."""
    found, passed = NOBODY, 1 << tracker.me
    for _ in range(1 + tick % INFORMANTS):
        found, least = NOBODY, 1e9
        for index in range(TEAM):
            far = _from_play(world, index)
            if world.bodies[index].present and not passed >> index & 1 and far < least:
                found, least = index, far
        passed |= 1 << max(found, 0)
    return found


@inner
def speak(tracker: Tracker, world: WorldModel, tactics: Tactics, memory: Memory) -> int:
    """What to say. Also leaves in the tracker whom to hear next."""
    first, kicking = world.mate == tracker.me, tracker.sent.kick_x != 0.0 or tracker.sent.kick_y != 0.0
    tracker.heeded = _informant(tracker, world, memory.tick) if first else world.mate
    if first or kicking or world.mate == NOBODY or not world.attacking:
        if first and memory.tick % 2 and memory.tick < memory.plan.until:
            note = PLAYER_NOTES + plan_note(tactics, memory)
        else:
            note = _player_note(tracker, world, _most_telling(tracker, world)[0] if memory.tick % 3 else tracker.me)
        return _ball_news(tracker, world, memory, kicking) * NOTES + note
    words = 0
    for index in _most_telling(tracker, world):
        words = words * PLAYER_NOTES + _player_note(tracker, world, index)
    return FIRST_TRIO + words
