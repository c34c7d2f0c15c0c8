"""From the tracker to the world model, and from the chosen command to the neck, the view's width and speech."""

import math

from nashwire_agents.soccer.kalman import VX, VY, Track, X, Y, restart
from nashwire_agents.soccer.model import Memory, Mover, Tactics, WorldModel
from nashwire_agents.soccer.perception import neck_control, speech
from nashwire_agents.soccer.skills.defending import heads_for_goal
from nashwire_agents.soccer.skills.kicking import kick_power
from nashwire_agents.soccer.tracker import FORGOTTEN, LOST, Tracker
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import clamp, forward, length, polar
from nashwire_games.soccer.opponents import NO_MODEL, expected_place
from nashwire_games.soccer.physics import LEG_SPAN, turn_damping
from nashwire_games.soccer.records import inner
from nashwire_games.soccer.rules import COMMAND, FIRST, NOBODY, PLAY_ON, PLAYERS, SECOND, TEAM, THIRD
from nashwire_games.soccer.trigonometry import quick_bearing, quick_wrap

NEAR_BALL = 24.0  # metres within which the player takes the narrow view, which comes every cycle
BARRED_FOR = 60  # cycles after which the taker of a restart assumes that someone else has touched the ball


@inner
def _copy(thing: Mover, track: Track, sign: float) -> None:
    thing.x, thing.y, thing.age = sign * track.means[X], sign * track.means[Y], track.age
    thing.vx, thing.vy = sign * track.means[VX], sign * track.means[VY]


@inner
def _fill_bodies(tracker: Tracker, world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    end = tracker.referee.end
    _copy(world.ball, tracker.ball, forward(end))
    if tracker.ball.missing:
        world.ball.age = FORGOTTEN
    for index in range(PLAYERS):
        body, track = world.bodies[index], tracker.players[index]
        _copy(body, track, forward(end))
        body.present, body.goalie, body.frozen = (
            track.present,
            int(track.goalie) * tactics.goalies[index // TEAM],
            track.frozen,
        )
        body.stamina, body.effort, body.capacity = track.stamina, track.effort, track.capacity
        body.body = track.body - math.copysign(180.0 * end, track.body)
        body.error = min(0.2 * math.sqrt(abs(track.covariance[X, X] + track.covariance[Y, Y])), 2.0)
        if track.missing or track.age >= FORGOTTEN:
            # A team-mate is likeliest at its post and a goalie in its goal. Of another opponent only a model can tell.
            body.vx, body.vy, body.age = 0.0, 0.0, FORGOTTEN
            if index < TEAM:
                body.x, body.y = body.post_x, body.post_y
            elif body.goalie:
                body.x, body.y = rules.HALF_LENGTH - 3.0, 0.0
            elif tactics.policy.model_kind != NO_MODEL and end == tactics.side:
                body.x, body.y = expected_place(
                    tactics.policy.model_kind, tactics.policy.model[index - TEAM], memory.trail
                )
            elif track.age >= FORGOTTEN:
                body.present = 0.0
    me, felt = world.bodies[tracker.me], tracker.felt
    me.neck, me.stamina, me.effort, me.capacity = tracker.neck, felt.stamina, felt.effort, felt.capacity
    me.frozen = felt.frozen


@inner
def _judge_touches(tracker: Tracker, world: WorldModel, tactics: Tactics) -> None:
    """Who kicked last, which decides whether the goalie may catch, and who must leave the ball to others."""
    referee, ball = tracker.referee, world.ball
    restarting = PLAY_ON < referee.mode < rules.GOAL
    if referee.mode != PLAY_ON and (referee.age == 0 or referee.mode != rules.GOAL_KICK):
        tracker.kicker = NOBODY
    if restarting or tracker.restarting:
        tracker.taker = tracker.kicker
    elif tracker.kicker != tracker.taker or referee.age > BARRED_FOR:
        tracker.taker = NOBODY
    tracker.restarting, world.kicker, world.barred = restarting, tracker.kicker, tracker.taker
    # Who shot may not have been seen, and a goal is a worse mistake than a back pass.
    shot = length(ball.vx, ball.vy) > 1.5 and heads_for_goal(ball.x, ball.y, ball.vx, ball.vy, -1.0, 1.0)
    if tactics.limited_vision and tracker.me == 0 and shot:
        world.kicker = NOBODY


@inner
def _fill_mode(tracker: Tracker, world: WorldModel, tactics: Tactics) -> None:
    """What the referee has called. The two players of a penalty are in open play, each without team-mates."""
    referee = tracker.referee
    world.time, world.lead, world.mode_age, world.holder = int(tracker.felt.time), referee.lead, referee.age, NOBODY
    if referee.shoot_out:
        world.mode, world.ours, world.kicker, world.barred = PLAY_ON, True, NOBODY, NOBODY
        for index in range(TEAM):
            world.bodies[index].present = index == tracker.me
        return
    world.mode, world.ours = referee.mode, referee.ours
    _judge_touches(tracker, world, tactics)
    if referee.held:
        first = world.holder = 0 if referee.ours else TEAM
        for index in range(first + TEAM - 1, first - 1, -1):
            world.holder = index if tracker.players[index].goalie else world.holder


@inner
def _follow_referee(tracker: Tracker) -> None:
    """What the play mode says of the ball."""
    ball, referee = tracker.ball, tracker.referee
    if referee.shoot_out or referee.mode == PLAY_ON:
        return
    if referee.mode == rules.BEFORE_KICK_OFF or referee.mode == rules.KICK_OFF:
        restart(ball, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
        ball.age = ball.missing = 0.0
    elif referee.mode != rules.GOAL_KICK or referee.age == 0:
        variance = LOST if referee.age == 0 else ball.covariance[X, X] + 0.01
        restart(ball, ball.means[X], ball.means[Y], 0.0, 0.0, variance, 0.0)


@inner
def estimate(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    """Fill the sensed part of the world model from the tracker."""
    tracker = memory.tracker
    if tactics.limited_vision:
        _follow_referee(tracker)
    _fill_bodies(tracker, world, tactics, memory)
    _fill_mode(tracker, world, tactics)


@inner
def accompany(world: WorldModel, tactics: Tactics, memory: Memory) -> None:
    """Complete a body command with the view's width, speech and the neck's turn, and remember its expected effects.

    It may be called again in the same cycle, after the command has been replaced.
    """
    tracker, me, ball, action = memory.tracker, world.bodies[memory.me], world.ball, memory.action
    sent, sign, dx, dy = tracker.sent, forward(tracker.referee.end), ball.x - me.x, ball.y - me.y
    if tracker.saw:
        memory.view_width = rules.NARROW if length(dx, dy) < NEAR_BALL and ball.age < FORGOTTEN else rules.NORMAL
    sent.rotation = sent.kick_x = sent.kick_y = 0.0
    if action[COMMAND] == rules.KICK and (memory.chose or length(dx, dy) < me.reach):
        power = sign * kick_power(me, dx, dy) * clamp(action[FIRST], -100.0, 100.0) / 100.0
        sent.kick_x, sent.kick_y = polar(power, me.body + clamp(action[SECOND], -180.0, 180.0))
    elif action[COMMAND] == rules.TURN:
        sent.rotation = clamp(action[FIRST], -180.0, 180.0) / turn_damping(me.vx, me.vy, me.kind)
    elif action[COMMAND] == rules.DASH_LEGS:
        lead = clamp(action[FIRST], 0.0, 100.0) - clamp(action[THIRD], 0.0, 100.0)
        sent.rotation = math.degrees(lead / 100.0 * me.push / LEG_SPAN)
    if not memory.own_neck:
        # A normal view that has just come is not followed by one in the next cycle, so the neck can wait.
        fresh = tracker.saw and (tactics.on_server or tracker.next_frame > memory.tick)
        waits = fresh and memory.view_width == tracker.felt.view_width == rules.NORMAL
        action[rules.NECK] = 0.0 if waits else neck_control.neck_for(world, memory, sign) - me.neck
    action[rules.VIEW_WIDTH] = memory.view_width
    sent.face, sent.view_width = me.body + sent.rotation + me.neck + action[rules.NECK], memory.view_width
    sent.speed, sent.course, sent.neck = me.speed, quick_wrap(quick_bearing(me.vx, me.vy) - me.body - me.neck), me.neck
    words = speech.speak(tracker, world, tactics, memory)
    action[rules.SAY_HIGH], action[rules.SAY_LOW] = divmod(words + 1, rules.SAY_BASE)
    for part in range(rules.ACTION_SIZE):
        sent.action[part] = action[part]
