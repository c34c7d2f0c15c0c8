"""What a new game is made of. examples/tag.py is a small one."""

from nashwire.catalog import Kit
from nashwire_games.interface import Belief, Experience, Game, Learner, Move, Player, Trajectory, Update, World
from nashwire_schemas.scenario import Scenario

__all__ = [
    "Belief",
    "Experience",
    "Game",
    "Kit",
    "Learner",
    "Move",
    "Player",
    "Scenario",
    "Trajectory",
    "Update",
    "World",
]
