"""A list of operations, and its evaluation. It runs plain or compiled to the same bits."""

import math

from nashwire_games.vectors import Matrix, Vector

# A row of a program is an operation and three operands, which are the numbers of earlier rows, counted from the
# program's first. But STATE and INPUT hold an index, CONSTANT holds its value, and OUTPUT holds a row and an index.
STATE, INPUT, CONSTANT, OUTPUT, ADD, SUBTRACT, MULTIPLY, DIVIDE, LESS, CHOOSE = range(10)
SIN, COS, TAN, TANH, ATAN2, SQRT, EXP, LOG, ABS = range(10, 19)
ASIN, ACOS, POWER, MODULO, FLOOR_DIVIDE, BELOW, AT_MOST = range(19, 26)
MAX_OPERATIONS = 2000
_LOG_OF_LARGEST = 709.78  # of the floats, rounded down


def evaluate(program: Matrix, first: int, stop: int, x: Vector, u: Vector, scratch: Vector, out: Vector) -> None:
    """Write the outputs of program[first:stop] to `out`. One that has no finite value is NaN.

    `scratch` is working space, with an entry for each of those rows.
    """
    for row in range(first, stop):
        step = program[row]
        operation, value = int(step[0]), step[1]
        if operation == STATE:
            value = x[int(value)]
        elif operation == INPUT:
            value = u[int(value)]
        elif operation == OUTPUT:
            value = scratch[int(value)]
            out[int(step[2])] = value if math.isfinite(value) else math.nan
        elif operation == CHOOSE:
            test = scratch[int(value)]  # NaN if it comes from a LESS of NaN
            value = test if math.isnan(test) else scratch[int(step[2] if test > 0.0 else step[3])]
        elif operation != CONSTANT:
            value = apply(operation, scratch[int(value)], scratch[int(step[2])])
        scratch[row - first] = value


def apply(operation: int, a: float, b: float) -> float:
    """One operation, as NumPy does it: 1 / (1 + exp(1000)) is 0. It raises nothing, since compiled code would not.

    BELOW and AT_MOST are < and <=, which are false of NaN. LESS is a < that gives NaN for NaN, as np.clip must.
    """
    if operation == ADD:
        return a + b
    if operation == SUBTRACT:
        return a - b
    if operation == MULTIPLY:
        return a * b
    if operation == DIVIDE:
        return a / b if b != 0.0 else a * math.copysign(math.inf, b)
    if operation == BELOW:
        return 1.0 if a < b else 0.0
    if operation == AT_MOST:
        return 1.0 if a <= b else 0.0
    if math.isnan(a) or math.isnan(b):
        return math.nan
    if operation == LESS:
        return 1.0 if a < b else 0.0
    if operation == ABS:
        return abs(a)
    if operation == SQRT:
        return math.sqrt(a) if a >= 0.0 else math.nan
    if operation == EXP:
        return math.exp(a) if a < _LOG_OF_LARGEST else math.inf
    if operation == LOG:
        return math.log(a) if a > 0.0 else -math.inf if a == 0.0 else math.nan
    if operation == TANH:
        return math.tanh(a)
    if operation == ATAN2:
        return math.atan2(a, b)
    if operation == POWER:
        return power(a, b)
    if math.isinf(a):
        return math.nan
    if operation == SIN:
        return math.sin(a)
    if operation == COS:
        return math.cos(a)
    if operation == TAN:
        return math.tan(a)
    if operation == ASIN:
        return math.asin(a) if abs(a) <= 1.0 else math.nan
    if operation == ACOS:
        return math.acos(a) if abs(a) <= 1.0 else math.nan
    if b == 0.0:
        return math.nan
    return a % b if operation == MODULO else a // b


def power(base: float, exponent: float) -> float:
    """base ** exponent, or NaN where that is complex."""
    if base < 0.0 and exponent % 1.0 != 0.0:
        return math.nan
    overflows = exponent < 0.0 if base == 0.0 else exponent * math.log(abs(base)) >= _LOG_OF_LARGEST
    if overflows:
        return math.copysign(math.inf, base) if exponent % 2.0 == 1.0 else math.inf
    return math.pow(base, exponent)
