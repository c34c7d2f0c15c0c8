"""The Hungarian method, for sharing rows out evenly among columns at the least sum of costs."""

import math

from nashwire_games.vectors import Integers, Matrix, zero_integers, zeros


def match(costs: Matrix, rows: int, columns: int, chosen: Integers) -> None:
    """Write the column that each of the first `rows` rows of `costs` gets, by shortest augmenting paths.

    Each column has a place in each of ceil(rows / columns) rounds. Rows that stand for nobody fill what is left of the
    last round, so no column gets two more rows than another.
    """
    places = (rows + columns - 1) // columns * columns  # one more, which is no column's, is where each path begins
    row_prices, prices, distances = zeros(places + 1), zeros(places + 1), zeros(places + 1)
    holders, previous, visited = zero_integers(places + 1), zero_integers(places + 1), zero_integers(places + 1)
    for place in range(places):
        holders[place] = -1
    for new_row in range(places):
        for place in range(places + 1):
            distances[place], visited[place] = math.inf, 0
        at, holders[places] = places, new_row
        while holders[at] >= 0:
            visited[at], row, least, nearest = 1, holders[at], math.inf, 0
            for place in range(places):
                if not visited[place]:
                    cost = costs[row][place % columns] if row < rows else 0.0
                    reduced = cost - row_prices[row] - prices[place]
                    if reduced < distances[place] and (row < rows or place >= places - columns):
                        distances[place], previous[place] = reduced, at
                    if distances[place] < least or (distances[place] == least and holders[place] < 0):
                        least, nearest = distances[place], place
            for place in range(places + 1):
                if visited[place]:
                    row_prices[holders[place]] += least
                    prices[place] -= least
                else:
                    distances[place] -= least
            at = nearest
        while at != places:
            holders[at], at = holders[previous[at]], previous[at]
    for place in range(places):
        if holders[place] < rows:
            chosen[holders[place]] = place % columns
