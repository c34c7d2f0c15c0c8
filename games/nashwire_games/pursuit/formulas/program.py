"""A list of operations, and its evaluation. It runs plain or compiled to the same bits."""

import math

from nashwire_games.vectors import Matrix, Vector

# A row of a program is an operation and three operands, which are earlier rows unless the operation is a leaf.
STATE, INPUT, CONSTANT, OUTPUT, ADD, SUBTRACT, MULTIPLY, DIVIDE, LESS, CHOOSE = range(10)
SIN, COS, TAN, TANH, ATAN2, SQRT, EXP, LOG, ABS = range(10, 19)
MAX_OPERATIONS = 2000


def evaluate(program: Matrix, first: int, stop: int, x: Vector, u: Vector, values: Vector, out: Vector) -> None:
    """Run program[first:stop], plain or compiled. What has no finite value is NaN."""
    for row in range(first, stop):
        step = program[row]
        operation, value = int(step[0]), step[1]
        if operation == STATE:
            value = x[int(value)]
        elif operation == INPUT:
            value = u[int(value)]
        elif operation == OUTPUT:
            out[int(step[2])] = values[int(value)]
        elif operation == CHOOSE:
            test = values[int(value)]  # NaN if what it compares has no value, which `min` or `clip` must not hide
            value = test if math.isnan(test) else values[int(step[2] if test > 0.0 else step[3])]
        elif operation != CONSTANT:
            value = apply(operation, values[int(value)], values[int(step[2])])
        values[row - first] = value


def apply(operation: int, a: float, b: float) -> float:
    """One operation. It raises nothing, since compiled code would not."""
    if not abs(a) + abs(b) < 1e300:
        return math.nan
    if operation == ADD:
        return a + b
    if operation == SUBTRACT:
        return a - b
    if operation == MULTIPLY:
        return a * b
    if operation == DIVIDE:
        return a / b if b != 0.0 else math.nan
    if operation == LESS:
        return 1.0 if a < b else 0.0
    if operation == SIN:
        return math.sin(a)
    if operation == COS:
        return math.cos(a)
    if operation == TAN:
        return math.tan(a)
    if operation == TANH:
        return math.tanh(a)
    if operation == ATAN2:
        return math.atan2(a, b)
    if operation == SQRT:
        return math.sqrt(a) if a >= 0.0 else math.nan
    if operation == EXP:
        return math.exp(a) if a < 700.0 else math.nan
    if operation == LOG:
        return math.log(a) if a > 0.0 else math.nan
    return abs(a)
