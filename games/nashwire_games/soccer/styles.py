"""The ways to play. A style is a formation and one table of numbers, which is all that tuning has to change."""

from typing import NamedTuple


class Tuning(NamedTuple):
    """The team's tunable numbers. Scores are in points; a metre of progress is worth one."""

    possession: float = 105.0  # points for having the ball on the halfway line
    goal_pull: float = 1.1  # points for each metre nearer than 36 to the goal
    shot_zone: float = 2.0  # and more for each metre nearer than 17
    width: float = 0.0  # points for each metre from the middle, before the last 15
    breakaway: float = 7.0  # points for getting the ball behind the offside line
    room: float = 2.1  # points for each cycle that the receiver will be left alone
    haste: float = 0.0  # points lost for each cycle that an option takes
    risk: float = 0.9  # points lost by giving the ball away, for each metre nearer than 45 to the own goal
    goal: float = 340.0  # points for a goal
    pass_bonus: float = 5.0  # points added to any pass
    pass_caution: float = 0.0  # cycles by which an opponent must miss a pass for an even chance
    dribble_caution: float = -0.1  # the same for a dribble
    shot_caution: float = 0.3  # and for a shot
    pass_arrival: float = 1.95  # the greatest speed at which a pass may reach its receiver
    line: float = 9.0  # metres by which the team stands further forward than its formation
    join: float = 0.0  # more such metres for midfielders while the team attacks
    drop: float = -2.0  # and fewer for defenders while it defends
    spread: float = 1.2  # the formation's width while attacking, as a factor
    squeeze: float = 0.93  # and while defending
    chase_shift: float = 6.0  # more such metres when two goals down at the end; as many back when two up
    support: float = 7.5  # how far an attacker strays from its place to get free
    press_line: float = 60.0  # opponents with the ball are left alone beyond this x
    pressers: float = 1.0  # 2 sends a second player at the ball
    mark_radius: float = 13.0  # how far from its place a player follows an opponent
    mark_line: float = 33.0  # opponents are marked up to this x
    mark_gap: float = 2.5  # metres from a marked opponent
    cover: float = 0.7  # metres by which a defender stays behind its opponent outside the penalty area
    tackle_chance: float = 0.52  # the least chance of success at which to tackle
    reserve: float = 5600.0  # stamina below which a player who is not needed slows down
    keeper_depth: float = 2.3  # metres from the goal line
    keeper_rush: float = 0.0  # more such metres when the ball is within 20 m of the goal
    keeper_rest: float = 0.0  # metres by which it may be out of place, for each 10 m that the ball is beyond 20
    keeper_margin: float = 0.0  # cycles by which it must be first to a ball in its area to go for it
    mark_tighten: float = 0.0  # the share of `mark_gap` that goes as the opponent nears the goal
    mark_nearness: float = 0.0  # from 0 to 1: how far markers are chosen by where they are, and not by their posts
    spacing: float = 0.0  # metres that a player's place keeps from a team-mate who is nearer to it
    kick_off_drop: float = 0.0  # metres by which defenders stand further back for the opponents' kick-off
    restart_wait: float = 0.0  # more cycles for which the taker of a restart lets the others take their places
    restart_push: float = 0.0  # metres by which the others stand further forward for it
    tackle_margin: float = 0.0  # metres added to what an opponent's tackle is thought to reach
    tackle_care: float = 0.0  # the weight of who gets the ball next in the direction of a tackle
    foul: float = 0.0  # the share of tackles on a player with the ball that are deliberate fouls, until a caution
    two_legged: float = 1.0  # 0 bends no run by a dash with each leg, a command that servers before version 19 lack
    value_points: float = 1000.0  # points for each goal of a learned action value
    mark_habit: float = 2.0  # thousandths of a goal by which a place's learned value must beat the assigned one's
    shortlist: float = 45.0  # points behind the best, within which a candidate's learned value is asked for


class Style(NamedTuple):
    formation: str
    tuning: Tuning


STYLES = {
    "balanced": Style("4-4-2", Tuning()),
    "press": Style("4-3-3", Tuning(pressers=2.0, mark_line=50.0, line=11.0, reserve=5000.0)),
    "block": Style("5-3-2", Tuning(press_line=10.0, mark_line=-5.0, line=6.0, drop=1.0, join=4.0, breakaway=15.0)),
    "wings": Style("4-2-4", Tuning(width=0.5, spread=1.1)),
    "direct": Style("4-3-3", Tuning(possession=50.0, breakaway=25.0, pass_bonus=0.0, room=1.0, haste=0.2)),
}
