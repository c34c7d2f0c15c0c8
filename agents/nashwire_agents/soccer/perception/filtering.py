"""Updating the tracker with each kind of message: the real server's, or those that the sensors derive from a view."""

from nashwire_agents.soccer.command_log import HISTORY, acting_in
from nashwire_agents.soccer.kalman import X, Y, add_noise
from nashwire_agents.soccer.model import Memory, Tactics, WorldModel
from nashwire_agents.soccer.perception import speech, tracking
from nashwire_agents.soccer.perception.full import index_of
from nashwire_agents.soccer.tracker import FORGOTTEN, Sent, Tracker
from nashwire_games.soccer import rules, sensors
from nashwire_games.soccer.geometry import clamp, forward
from nashwire_games.soccer.opponents import NO_MODEL, expected_place
from nashwire_games.soccer.records import Floats, inner
from nashwire_games.soccer.rules import NOBODY, PLAYERS, TEAM
from nashwire_games.soccer.view import View


@inner
def feel(tracker: Tracker, world: WorldModel, tactics: Tactics, sent: Sent, body: sensors.BodySense) -> None:
    """Predict everything over the cycle that ends with this sense of the body."""
    before, referee = tracker.felt, tracker.referee
    if tactics.limited_vision and before.view_width:
        playing = referee.mode == rules.PLAY_ON or referee.mode == rules.GOAL_KICK or referee.shoot_out > 0
        tracking.predict(tracker, sent, playing, body.kicks > before.kicks, body.hit_ball > 0.0)
        if body.tackles > before.tackles:
            add_noise(tracker.ball, tracking.KICK_VARIANCE, tracking.KICK_VARIANCE)
            tracker.kicker = tracker.me
        if body.moves > before.moves:
            tracker.pose.means[X] = forward(tactics.side) * clamp(sent.action[rules.FIRST], -100.0, 100.0)
            tracker.pose.means[Y] = forward(tactics.side) * clamp(sent.action[rules.SECOND], -100.0, 100.0)
        rotation = sent.rotation if body.turns + body.dashes > before.turns + before.dashes else 0.0
        # The sensed neck is cut to a whole degree, so the commanded one is better while they agree.
        neck = clamp(tracker.neck + sent.action[rules.NECK], -90.0, 90.0)
        neck, decay = neck if abs(neck - body.neck) <= 1.01 else body.neck, world.bodies[tracker.me].kind.decay
        tracking.predict_self(tracker, rotation, neck, body.speed, body.course, decay, body.hit_anything > 0.0)
    tracker.felt, tracker.saw = body, False


@inner
def see(tactics: Tactics, memory: Memory, flags: Floats, movers: Floats) -> None:
    """Take in a view. A player without a number may be a forgotten opponent whom the model expects there."""
    tracker, policy, sign = memory.tracker, tactics.policy, forward(tactics.side)
    for shirt in range(0 if policy.model_kind == NO_MODEL else TEAM):
        track = tracker.players[TEAM + shirt]
        if track.age >= FORGOTTEN and not track.goalie:
            x, y = expected_place(policy.model_kind, policy.model[shirt], memory.trail)
            track.means[X], track.means[Y] = sign * x, sign * y
    tracking.look(tracker, flags, movers, tracker.felt.view_width, tracker.felt.speed, tracker.felt.course)
    tracker.saw = True


@inner
def sense(view: View, world: WorldModel, tactics: Tactics, memory: Memory, frame: int) -> None:
    """Bring the tracker up to the view's tick `frame`, over any lost frames, by what a server would have said."""
    tracker, side, slot = memory.tracker, tactics.side, index_of(memory.me, tactics.side)
    if frame < tracker.next_frame:
        return
    for tick in range(max(tracker.next_frame - 1, frame - HISTORY) if tracker.next_frame else frame - 1, frame):
        sent = acting_in(memory.commands, tick)
        sensors.sense_body(view, slot, sent.action[rules.COMMAND], tick == frame - 1, tracker.sensed)
        if tick < frame - 1:  # the next frame was lost, so the body is taken to have been as predicted
            sensed, expected = tracker.sensed, acting_in(memory.commands, tick + 1)
            sensed.speed, sensed.course, sensed.neck = expected.speed, expected.course, expected.neck
        feel(tracker, world, tactics, sent, tracker.sensed)
    tracker.next_frame = frame + 1
    for index in range(PLAYERS):
        tracker.players[index].present = view.players[index_of(index, side)].present
    speaker, words = sensors.overhear(view, slot, tracker.heeded, frame)
    speech.listen(tracker, world, tactics, memory, speaker, words)
    if view.senses[slot].view_age == 0:
        flags = sensors.see_flags(view, slot, tracker.seen_flags)
        movers = sensors.see_movers(view, slot, memory.seed, frame, tracker.seen_movers)
        see(tactics, memory, tracker.seen_flags[:flags], tracker.seen_movers[:movers])
    referee = tracker.referee
    referee.mode, referee.ours, referee.age = view.mode, view.side == side, view.mode_age
    referee.held, referee.lead = view.holder != NOBODY, view.score[side] - view.score[1 - side]
