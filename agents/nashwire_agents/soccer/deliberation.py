"""From a world model to a command and a report."""

from pathlib import Path

from nashwire_agents.soccer.model import Memory, Tactics, WorldModel
from nashwire_agents.soccer.policies.analysis import analyse
from nashwire_agents.soccer.policies.layers import decide
from nashwire_agents.soccer.policies.planning import follow_plan
from nashwire_agents.soccer.reporting import report
from nashwire_games.soccer import rules
from nashwire_games.soccer.records import entries
from nashwire_games.soccer.values import NO_SAMPLE
from nashwire_schemas import sizes

SOURCES = Path(__file__).parent, Path(sizes.__file__)  # the limits on plans shape the speech


@entries(*SOURCES)
def deliberate(world: WorldModel, tactics: Tactics, memory: Memory, tick: int, analysed: bool) -> None:
    """Complete the world model unless a team-mate has `analysed` it, choose the body command, and write the report."""
    memory.tick, memory.decision.decided, memory.sample.kind = tick, 0.0, NO_SAMPLE
    if not analysed:
        analyse(world, tactics)
    if tick < memory.tracker.called_until and world.mode == rules.PLAY_ON and world.barred != memory.me:
        world.mate, world.attacking = memory.me, True
    if tactics.policy.coached:
        follow_plan(world, tactics, memory)
    decide(world, tactics, memory)
    report(world, tactics, memory)
