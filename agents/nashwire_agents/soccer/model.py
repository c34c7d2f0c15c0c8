"""What a player knows. Everything is in its team's own frame, in which the team attacks +x.

Perception fills the sensed part of a `WorldModel`, and `analysis.analyse` derives the rest from it and the `Tactics`
alone. So team-mates who see all without delay can share one world model; what is private is in a `Memory`.
"""

from typing import Annotated, NamedTuple

import numpy as np

from nashwire_agents.soccer.command_log import CommandLog
from nashwire_agents.soccer.input_delay import DelaySearch
from nashwire_agents.soccer.tracker import Tracker
from nashwire_games.soccer.formations import Formation
from nashwire_games.soccer.network import NEAREST, Decision, Network
from nashwire_games.soccer.opponents import TRAIL_SIZE
from nashwire_games.soccer.orders import OPTIONS, Choice, TeamPolicy, TeamReport
from nashwire_games.soccer.plans import PARTS, Stages
from nashwire_games.soccer.player_types import PlayerType
from nashwire_games.soccer.records import Floats, Ints, Struct
from nashwire_games.soccer.rules import BALL_DECAY, LONG_ACTION_SIZE, PLAYERS, TEAM
from nashwire_games.soccer.styles import Tuning
from nashwire_games.soccer.values import BALL_SIZE, NETWORK_LENGTH, Sample

HORIZON = 50  # cycles of the ball's path that are predicted
NEVER = 1000
# How fast a ball of first speed 1 is after k cycles, and how far it has rolled.
FADE = BALL_DECAY ** np.arange(HORIZON + 1)
ROLL = (1.0 - FADE) / (1.0 - BALL_DECAY)
KEEP_PLACE, MARK, BLOCK, PRESS = range(4)  # jobs
# A job's skill has its number, and an option's follows from `FIRST_OPTION`.
KEEP_GOAL, INTERCEPT, RESTART, TACKLE, CATCH, FIRST_OPTION = range(4, 10)
SKILLS = (
    *("position", "mark", "block", "press", "keep_goal", "intercept", "restart", "tackle", "catch"),
    *("pass_ball" if option.endswith("pass") else option for option in OPTIONS),
)


class Mover(Struct):
    x: float
    y: float
    vx: float
    vy: float
    age: float  # cycles since it was seen or heard of, as of the newest view


class Body(Mover):
    present: float
    body: float
    neck: float
    stamina: float
    effort: float
    capacity: float
    frozen: float
    error: float  # metres by which its place may be off
    goalie: int
    kind: PlayerType
    # The rest is derived.
    cos: float  # of its heading
    sin: float
    speed: float
    push: float  # the acceleration of a full dash
    top: float  # speed
    reach: float
    rest_x: float  # where it would coast to a stop
    rest_y: float
    post_x: float  # where a team-mate is to be when not playing the ball
    post_y: float
    home_x: float  # its post before any marking
    home_y: float
    cycles: int  # until it can have the ball
    line: int
    job: int


class WorldModel(Struct):
    """A field that names a player is an index of `bodies`, or NOBODY."""

    time: int
    mode: int
    ours: int  # whether the mode belongs to our side
    mode_age: int
    lead: int
    holder: int
    kicker: int
    barred: int
    delay: int  # the cycles from the newest view to the one in which the player's command acts, which this predicts
    lagging: int  # whether there has been such a delay for a while
    ball: Mover
    bodies: Annotated[list[Body], PLAYERS]  # ours by shirt, then theirs
    # The rest is derived.
    mate: int  # the first of each team to the ball
    rival: int
    keeper: int  # theirs
    attacking: int
    offside_line: float
    tackle_margin: float  # metres added to what opponents are thought to reach by a tackle
    focus_x: float  # where the ball will next be played
    focus_y: float
    places: Annotated[Floats, TEAM, 2]  # the formation, by role


class Tactics(Struct):
    """What all players of a team are told."""

    side: int
    half: int
    limited_vision: int
    on_server: int  # whether rcssserver's messages update the tracker, in the place of views
    sizes: Annotated[Ints, 2]  # of our team and theirs
    goalies: Annotated[Ints, 2]  # whether each has one
    task: int  # its kind, or 0 in a match
    region: Annotated[Floats, 4]  # the least x and y of play, and the greatest
    roles: Annotated[Ints, TEAM]  # in a task, in the place of the policy's
    briefed: Tuning
    style: Tuning  # as briefed, plus what the policy adds
    policy: TeamPolicy
    valued: int  # whether the policy has action values
    value_network: Annotated[Floats, NETWORK_LENGTH]  # those with the ball, as a stored network
    formation: Formation
    groups: Annotated[Ints, TEAM]  # by role: its row of the policy's shifts
    sides: Annotated[Floats, TEAM]  # and the sign of its y
    network: Network
    stages: Stages
    parts: Annotated[Ints, 2, len(PARTS)]  # by flank: the role that takes each part of a plan


class RunningPlan(Struct):
    number: int  # counted from 1; 0 between plans
    stage: int
    until: int
    began: int
    slot: int
    situation: int
    ours: int
    flank: int
    x: float  # where the ball was when the stage began
    y: float


class WatchedPass(Struct):
    on: int
    since: int  # the tick from which the receiver could react
    receiver: int
    lapse: int
    cycles: int
    x: float
    y: float
    body: float


class Intent(Struct):
    """What the player who last had the ball is guessed to have in mind. The fields are those of its `Memory`."""

    shirt: int
    held: int
    run_until: int
    x: float  # the target of its choice
    y: float


class Intents(Struct):
    teams: Annotated[list[Intent], 2]  # ours, then theirs


class Candidate(NamedTuple):
    """Something to do with the ball: to send it to (x, y) at a first `speed`, to arrive in `steps` cycles."""

    option: int
    receiver: int
    x: float
    y: float
    speed: float
    steps: int
    chance: float


class Memory(Struct):
    me: int
    seed: int
    tick: int
    skill: int  # the one that gave this cycle's command
    catch_at: int  # the tick from which it may catch again
    held: int  # cycles for which it has had the ball without getting anywhere
    run_until: int  # the tick until which it follows its dribble
    spot_until: int  # and until which it keeps its way of getting free
    chose: int  # whether it chose what to do with the ball in this cycle
    told: int  # whether `report` is to be sent in this cycle
    favourite: int  # the role that the plan wants the ball to go to
    sampled: int  # whether its reports end with a `Sample`
    stance: int  # how it marks, whom, and until which tick
    marked: int
    stance_until: int
    fouled_until: int  # the tick until which a foul that is called on its team is its own
    cautioned: int
    two_legged: int  # whether it may dash with each leg apart
    view_width: int
    own_neck: int  # whether whoever overrules its commands also turns its neck
    power: float  # the most that a kick can now add to the ball's velocity
    keep: float  # the chance to still have the ball in the next cycle, if it tries to
    speed: float  # the chosen option's first speed
    steps: int  # and its duration
    spot_x: float
    spot_y: float
    choice: Choice
    floor: float  # the points that a candidate must beat to be considered
    greedy: float  # the best candidate's score without exploration
    sample: Sample
    extra: Annotated[Floats, len(OPTIONS)]  # the points that policy and plan now add to each option
    plan: RunningPlan
    watch: WatchedPass
    trail: Annotated[Floats, TRAIL_SIZE]
    report: TeamReport
    decision: Decision
    nearest: Annotated[Ints, 2, NEAREST]  # the team-mates and opponents that its features describe, or NOBODY
    action: Annotated[Floats, LONG_ACTION_SIZE]
    commands: CommandLog
    delay_search: DelaySearch
    on_time_at: int  # the last tick in which it had no delay
    intents: Intents
    tracker: Tracker  # unused with the simulator's full vision
    # Working space for the action values.
    features: Annotated[Floats, BALL_SIZE]
    prospects: Annotated[Floats, TEAM]
    exposure: Annotated[Floats, TEAM, 3]
    stances: Annotated[Ints, 9, 2]
