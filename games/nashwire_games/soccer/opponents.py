"""Models of where an opponent stands for a given ball, as players and learners both evaluate them.

A trail is the ball's position followed by its moving averages, as (x, y) pairs. Each model is one row of weights.
"""

from nashwire_games.perceptron.layout import SIGMOID, Layer, is_sound, layout_of, stored_length, unit_count
from nashwire_games.perceptron.passes import forward
from nashwire_games.soccer.geometry import clamp
from nashwire_games.soccer.records import Floats, inner
from nashwire_games.soccer.rules import HALF_LENGTH, HALF_WIDTH, LIMIT_X, LIMIT_Y
from nashwire_games.vectors import Vector, zeros

NO_MODEL, NETWORK, SBSP, TRAIL = range(4)
MEMORIES = (1.0, 8.0, 25.0, 80.0)  # the time constants of a trail, in cycles
TRAIL_SIZE = 2 * len(MEMORIES)
FEATURES = TRAIL_SIZE + 7
MODEL_SIZE = 2 * FEATURES
# A network's row begins with a stored network, from the ball to the opponent's place. Both are in the unit square.
NETWORK_LAYOUT = layout_of(2, [Layer(3, SIGMOID), Layer(2, SIGMOID)])
NETWORK_SIZE = stored_length(NETWORK_LAYOUT)


@inner
def extend_trail(trail: Floats, x: float, y: float) -> None:
    """Take in one cycle's ball."""
    for number in range(len(MEMORIES)):
        trail[2 * number] += (x - trail[2 * number]) / MEMORIES[number]
        trail[2 * number + 1] += (y - trail[2 * number + 1]) / MEMORIES[number]


@inner
def feature(trail: Floats, number: int) -> float:
    """1, the trail in half pitches, and six bends of the 25-cycle average."""
    if number <= TRAIL_SIZE:
        return 1.0 if number == 0 else float(trail[number - 1] / (HALF_LENGTH if number % 2 else HALF_WIDTH))
    x, y = trail[4] / HALF_LENGTH, trail[5] / HALF_WIDTH
    return float((abs(x), abs(y), x * abs(x), y * abs(y), x * y, y * abs(x))[number - TRAIL_SIZE - 1])


@inner
def to_unit(x: float, y: float) -> tuple[float, float]:
    """A position with the ground scaled to the unit square, where a sigmoid can reach it."""
    return 0.5 + 0.5 * x / LIMIT_X, 0.5 + 0.5 * y / LIMIT_Y


@inner
def run_network(network: Floats, trail: Floats, units: Vector) -> int:
    """`forward`, from the trail's ball."""
    ball = zeros(2)
    ball[0], ball[1] = to_unit(trail[0], trail[1])
    return forward(network, ball, units)


@inner
def _network_place(network: Floats, trail: Floats) -> tuple[float, float]:
    """The middle of the pitch if the row has no network, as that of an opponent who was never seen has not."""
    if not is_sound(network, 2, 2):
        return 0.0, 0.0
    units = zeros(unit_count(network))
    first = run_network(network, trail, units)
    return (2.0 * units[first] - 1.0) * LIMIT_X, (2.0 * units[first + 1] - 1.0) * LIMIT_Y


@inner
def expected_place(kind: int, weights: Floats, trail: Floats) -> tuple[float, float]:
    """Where one opponent is expected. An SBSP row is home x and y, attraction in x and y, and least and greatest x."""
    if kind == NETWORK:
        return _network_place(weights, trail)
    if kind == SBSP:
        return clamp(weights[0] + weights[2] * trail[0], weights[4], weights[5]), weights[1] + weights[3] * trail[1]
    x, y = 0.0, 0.0
    for number in range(FEATURES):
        value = feature(trail, number)
        x, y = x + weights[2 * number] * value, y + weights[2 * number + 1] * value
    return clamp(x, -HALF_LENGTH, HALF_LENGTH), clamp(y, -HALF_WIDTH, HALF_WIDTH)
