"""From a belief to an action, by the same reading and deciding as in our own simulator."""

import math
from pathlib import Path

from nashwire_agents.robocup import gaze, tracks
from nashwire_agents.robocup.tracks import VX, VY, X, Y
from nashwire_agents.soccer import senses
from nashwire_agents.soccer.layers import decide
from nashwire_agents.soccer.planning import follow_plan
from nashwire_agents.soccer.player import SOURCES
from nashwire_agents.soccer.reading import read
from nashwire_agents.soccer.reporting import report
from nashwire_agents.soccer.running import affordable, command, go_to
from nashwire_games.soccer import rules
from nashwire_games.soccer.geometry import forward, polar, wrap
from nashwire_games.soccer.opponents import NO_MODEL, expected_place
from nashwire_games.soccer.physics import LEG_SPAN, turn_damping
from nashwire_games.soccer.records import Record, entries, inner
from nashwire_games.soccer.rules import PLAYERS

compiled = entries(SOURCES, Path(__file__), Path(gaze.__file__), Path(tracks.__file__))


@inner
def _copy(thing: Record, track: Record, sign: float) -> None:
    thing.x, thing.y, thing.age = sign * track.guess[X], sign * track.guess[Y], track.age
    thing.vx, thing.vy = sign * track.guess[VX], sign * track.guess[VY]


@compiled
def picture(belief: Record, scene: Record, book: Record, mind: Record, end: int) -> None:
    """Fill the scene's ball and bodies, in the frame of a team that defends this end."""
    sign = forward(end)
    _copy(scene.ball, belief.ball, sign)
    if belief.ball.missing:
        scene.ball.age = senses.FORGOTTEN
    for index in range(PLAYERS):
        body, track = scene.bodies[index], belief.players[index]
        _copy(body, track, sign)
        body.present, body.goalie, body.frozen = track.present, track.goalie, track.frozen
        body.stamina, body.effort, body.capacity = track.stamina, track.effort, track.capacity
        body.body = wrap(track.body + 180.0 * end)
        if track.missing or track.age >= senses.FORGOTTEN:
            # A team-mate is likeliest at its post and a goalie in its goal. Of another opponent only a model can tell.
            body.vx, body.vy, body.age = 0.0, 0.0, senses.FORGOTTEN
            if index < rules.TEAM:
                body.x, body.y = body.post_x, body.post_y
            elif track.goalie:
                body.x, body.y = rules.HALF_LENGTH - 3.0, 0.0
            elif book.orders.model_kind != NO_MODEL and end == book.side:
                body.x, body.y = expected_place(
                    book.orders.model_kind, book.orders.model[index - rules.TEAM], mind.trail
                )
            else:
                body.present = 0.0
    scene.bodies[belief.me].neck = belief.neck


@compiled
def survey(scene: Record, book: Record) -> None:
    read(scene, book)


@compiled
def choose(scene: Record, book: Record, mind: Record) -> None:
    if book.orders.coached:
        follow_plan(scene, book, mind)
    decide(scene, book, mind)
    report(scene, book, mind)


@compiled
def walk(scene: Record, mind: Record, x: float, y: float) -> None:
    """Go to a point instead of playing."""
    command(mind, rules.WAIT, 0.0, 0.0)
    mind.chose = mind.told = 0
    go_to(scene, mind, x, y, max(40.0, affordable(scene.bodies[mind.me], 100.0)), 0.15)


@compiled
def foresee(belief: Record, scene: Record, mind: Record, end: int) -> None:
    """Note what the chosen command should do, and turn the neck to suit it."""
    me, action = scene.bodies[mind.me], mind.action
    belief.rotation = belief.kick_x = belief.kick_y = 0.0
    if action[rules.COMMAND] == rules.KICK:
        ax, ay = polar(mind.power * action[rules.FIRST] / 100.0, me.body + action[rules.SECOND])
        scene.ball.vx, scene.ball.vy = scene.ball.vx + ax, scene.ball.vy + ay
        belief.kick_x, belief.kick_y = forward(end) * ax, forward(end) * ay
    elif action[rules.COMMAND] == rules.TURN:
        belief.rotation = action[rules.FIRST] / turn_damping(me, me.kind)
    elif action[rules.COMMAND] == rules.DASH_LEGS:
        belief.rotation = math.degrees((action[rules.FIRST] - action[rules.THIRD]) / 100.0 * me.push / LEG_SPAN)
    action[rules.NECK] = gaze.neck_for(belief, scene, mind.view_width, me.body + belief.rotation) - belief.neck
