"""The keys of a linear-quadratic game as checked matrices."""

from typing import Any

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.pursuit.lq.parameters import LQParameters
from nashwire_schemas.errors import InputError
from nashwire_schemas.pursuit import MAX_STACKED_STATES, Body, PursuitScenario

_FEW_KINDS = 16
_MAX_REDUCED_STATES = 1600
_MAX_ENTRIES = 10_000_000
_MAX_WORK = 500_000_000  # the sum of n cubed over the matrix exponentials that loading a game takes


def linear_motion(scenario: PursuitScenario) -> tuple[Floats, int, int]:
    """A, the length of a position, and the length of the velocity that follows it in a state, or 0 if none does."""
    rows, p = scenario.dynamics.A or [], scenario.dynamics.position or 0
    n = len(rows)
    A = _matrix("dynamics.A", rows, n, n)
    if p > n:
        raise InputError(f"dynamics.position is {p}, but a state has {n} entries. Lower it")
    return A, p, p if 2 * p <= n and np.array_equal(A[:p], np.eye(p, n, p)) else 0


def input_matrix(key: str, agent: Body, scenario: PursuitScenario) -> Floats:
    """A linear body's B."""
    rows = agent.B or scenario.dynamics.B
    if rows is None:
        raise InputError(f"dynamics.B is missing. Set it, or give {key}.B")
    return _matrix(f"{key}.B" if agent.B else "dynamics.B", rows, len(scenario.dynamics.A or ()), len(rows[0]))


def check_work(scenario: PursuitScenario, evader_kinds: int) -> None:
    """Refuse linear dynamics that would take seconds to discretise, for each change and each kind of evader."""
    n, phases = len(scenario.dynamics.A or ()), 1 + len(scenario.changes)
    if (work := n**3 * phases * evader_kinds) > _MAX_WORK:
        raise InputError(
            f"dynamics.A: {n} states cubed, times {phases} different A, times {evader_kinds} different evaders is "
            f"{work:,}, and the limit is {_MAX_WORK:,}. Use fewer states or changes, or let more evaders be alike"
        )


def matrices(scenario: PursuitScenario) -> tuple[Floats, LQParameters]:
    """A and the other parameters, of a scenario with one evader."""
    A, p, moving = linear_motion(scenario)
    n = len(A)
    counts = [pursuer.count for pursuer in scenario.pursuers]
    if (entries := sum(counts) * n * n * (1 + len(scenario.changes))) > _MAX_ENTRIES:
        raise InputError(
            f"pursuers: their value matrices would have {entries:,} entries, and the limit is {_MAX_ENTRIES:,}. "
            "Use fewer pursuers, states or changes"
        )

    check_work(scenario, 1)

    kinds: dict[str, int] = {}
    parts: list[tuple[Floats, Floats, Floats]] = []
    kind_of_entry = []
    for number, pursuer in enumerate(scenario.pursuers, 1):
        key = repr((pursuer.B, pursuer.Q, pursuer.R))
        if key not in kinds:
            kinds[key] = len(parts)
            Q = scenario.Q if pursuer.Q is None else pursuer.Q
            if Q is None:
                raise InputError(f"Q is missing. Set it at the top of the file, or as pursuers.{number}.Q")
            B, R = _control(f"pursuers.{number}", pursuer, scenario)
            parts.append((B, _weight("Q" if pursuer.Q is None else f"pursuers.{number}.Q", Q, n, definite=False), R))
            if sum(counts) * n > MAX_STACKED_STATES and not _scalar_variant(parts[0], parts[-1]):
                raise InputError(
                    f"pursuers: {sum(counts)} pursuers of {n} states make {sum(counts) * n:,} stacked states, and the "
                    f"limit is {MAX_STACKED_STATES}. Use fewer, or let all share B and Q and give each a number as R"
                )
        kind_of_entry.append(kinds[key])
    kind = np.repeat(kind_of_entry, counts)
    if len(parts) > _FEW_KINDS and all(_scalar_variant(parts[0], part) for part in parts):
        basis = _smooth_basis(np.array([1.0 / R[0, 0] for _, _, R in parts])[kind])
    else:
        basis = (np.arange(len(parts))[:, None] == kind).astype(np.float64)
    if len(basis) * n > _MAX_REDUCED_STATES:
        raise InputError(
            f"pursuers: the game reduces to {len(basis) * n:,} states, and the limit is {_MAX_REDUCED_STATES:,}. "
            "Use fewer different values of R"
        )

    B, R = _control(*scenario.evader_entries().popitem(), scenario)
    parts.append((B, np.zeros((n, n)), R))
    widths = [len(R) for _, _, R in parts]
    Bs, Rs = np.zeros((len(parts), n, max(widths))), np.array([R.max() * np.eye(max(widths)) for *_, R in parts])
    for index, (B, _, R) in enumerate(parts):
        Bs[index, :, : len(R)], Rs[index, : len(R), : len(R)] = B, R
    Qs = np.array([Q for _, Q, _ in parts])
    return A, LQParameters(Bs, Qs, Rs, np.append(kind, len(parts) - 1), basis, p, moving, scenario.dt)


def state_matrices(scenario: PursuitScenario) -> dict[int, Floats]:
    """Each phase's A, by the tick from which it holds, in order."""
    n = len(scenario.dynamics.A or ())
    later = {
        change.tick(scenario.dt): _matrix(f"changes.{number}.A", change.A, n, n)
        for number, change in enumerate(scenario.changes, 1)
    }
    return {0: linear_motion(scenario)[0]} | dict(sorted(later.items()))


def _smooth_basis(strength: Floats) -> Floats:
    """Orthonormal rows that span the coupling between pursuers who differ only in 1/R.

    The evader changes the game by a matrix of rank one, so the coupling is a sum of resolvents of diag(1/R). Those
    span a few dozen directions to 12 digits, however many pursuers there are.
    """
    shifts = np.geomspace(strength.min() * 1e-3, strength.max() * 1e3, 128)
    resolvents = np.vstack([np.ones_like(strength), 1.0 / (strength + shifts[:, None])])
    _, sizes, rows = np.linalg.svd(resolvents / np.linalg.norm(resolvents, axis=1)[:, None], full_matrices=False)
    return np.ascontiguousarray(rows[sizes > 1e-12 * sizes[0]])


def _scalar_variant(first: tuple[Floats, Floats, Floats], other: tuple[Floats, Floats, Floats]) -> bool:
    B, Q, R = other
    return np.array_equal(B, first[0]) and np.array_equal(Q, first[1]) and bool((R[0, 0] * np.eye(len(R)) == R).all())


def _control(key: str, agent: Body, scenario: PursuitScenario) -> tuple[Floats, Floats]:
    if agent.R is None:
        raise InputError(f"{key}.R is missing. Give the weight of its control, such as R = 1")
    B = input_matrix(key, agent, scenario)
    return B, _weight(f"{key}.R", agent.R, B.shape[1], definite=True)


def _matrix(key: str, rows: list[list[float]], height: int, width: int) -> Floats:
    lengths = sorted({len(row) for row in rows})
    if len(rows) != height or lengths != [width]:
        found = " or ".join(map(str, lengths))
        raise InputError(f"{key} has {len(rows)} rows of {found} numbers. Give it {height} rows of {width}")
    return np.array(rows, dtype=np.float64)


def _weight(key: str, value: Any, size: int, *, definite: bool) -> Floats:
    if not isinstance(value, list):
        weight = value * np.eye(size)
    elif isinstance(value[0], list):
        weight = _matrix(key, value, size, size)
    elif len(value) == size:
        weight = np.diag(np.array(value, dtype=np.float64))
    else:
        raise InputError(f"{key} has {len(value)} entries. Give one number, a diagonal of {size} or a square matrix")
    roots = np.sqrt(np.abs(np.diag(weight)))
    scaled = weight / np.outer(*[np.where(roots > 0, roots, 1e-60)] * 2)  # so that no entry's unit matters
    if np.abs(scaled - scaled.T).max() > 1e-12:
        raise InputError(f"{key} is not symmetric. Make entry (i, j) equal entry (j, i)")
    if np.linalg.eigvalsh(scaled)[0] <= (1e-14 if definite else -1e-12):
        wanted = "above 0" if definite else "0 or more"
        raise InputError(f"{key} has the eigenvalue {np.linalg.eigvalsh(weight)[0]:.3g}. Every one must be {wanted}")
    symmetric: Floats = 0.5 * (weight + weight.T)
    return symmetric
