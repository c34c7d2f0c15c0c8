"""`nashwire.evaluate`: many episodes on all cores, and their figures with confidence intervals."""

import itertools
import os
import time
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from nashwire.blas import one_thread
from nashwire.experiments import episodes
from nashwire.experiments.design import OF, checked_count, design_of
from nashwire.experiments.divergence import estimate_of, lost_by_diverging
from nashwire.experiments.episodes import Results, Setup
from nashwire.experiments.intervals import Interval, paired_interval
from nashwire.loading import Source, load_policy
from nashwire.registry import kit
from nashwire.runtime.local import Episode


def _timed(setups: list[Setup], report: Callable[[Episode], Results], work: tuple[int, int]) -> Results:
    setup, seed = setups[work[0]], work[1]
    episodes.prepare(setup.table["game"])
    began = time.thread_time()
    return episodes.play(setup, seed, report) | {"cpu_seconds": time.thread_time() - began}


def _detailed(details: Callable[[Episode], Results], episode: Episode) -> Results:
    return episodes.tabulated(episode) | details(episode)


def _statistics(rows: list[Results]) -> Results:
    """Of each numeric result. One that no episode has a value for is kept, with a null mean."""
    every = dict.fromkeys(name for row in rows for name in row)
    names = [name for name in every if all(isinstance(row.get(name), int | float | None) for row in rows)]
    return {name: estimate_of(rows, name) for name in names}


def _difference(name: str, ours: list[Results], theirs: list[Results]) -> Results:
    """The mean change of a figure, over the seeds at which both have it."""
    pairs = [(a[name], b[name]) for a, b in zip(ours, theirs, strict=True) if None not in (a.get(name), b.get(name))]
    change = Interval() if lost_by_diverging(ours + theirs, name) else paired_interval(pairs)
    return change._asdict() | {"n": len(pairs)}


@one_thread()
def evaluate(
    scenario: Source,
    matches: int = 100,
    *,
    policy: str | os.PathLike[str] | None = None,
    baseline: str | os.PathLike[str] | None = None,
    details: bool = False,
    opponent: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    set: Mapping[str, Any] | None = None,
    rehearse: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    time_limit: float | None = None,
    on_match: Callable[[], object] = lambda: None,
) -> dict[str, Any]:
    """Play `matches` episodes with seeds in a row from `seed`, and give what `nashwire evaluate --json` prints.

    Args:
        scenario: A built-in name, a TOML file, or a dict of the same keys.
        matches: How many episodes.
        policy: A policy file that each episode starts from.
        baseline: Another policy file, or "none" for the scenario's own start. It plays the same seeds, and the result
            has the paired `differences` from it.
        details: Add the figures of each of the `teams` and `players`.
        opponent: Soccer's right team: a style, a scenario, a policy file or "shipped", or one of the first two with
            one of the last, as in "press+shipped". A policy's left team plays right.
        seed: The first seed, by default the scenario's.
        set: Values for dotted keys of the scenario.
        rehearse: Give soccer's left team limited vision.
        workers, cluster, time_limit: As in `sweep`. An episode that fails is listed in the result's `errors`.
        on_match: Is called after each episode.
    """
    opponents = [] if opponent is None else [os.fspath(opponent)]
    design = design_of(scenario, set or {}, seed, opponents, rehearse=rehearse, training=False)
    game = design.games[0]
    files = [policy] + ([] if baseline is None else [None if baseline == "none" else baseline])
    setups = [Setup.of(game, design.facing(load_policy(Path(file), game) if file else None, 0)) for file in files]
    kit(game.scenario.game).refuse_unused_keys(game, setups[0].policy)
    seeds, done = episodes.seeds_from(game.scenario.seed, checked_count(matches)), {}
    play = partial(_timed, setups, partial(_detailed, design.details) if details else episodes.tabulated)
    work = list(itertools.product(range(len(setups)), seeds))
    with episodes.workers_for(setups[0], workers, cluster, time_limit) as pool:
        for index, result in pool.as_finished(play, work, episodes.failed):
            done[work[index]] = result
            on_match()
    ours, theirs = ([done[which, each] for each in seeds] for which in (0, len(setups) - 1))
    rows, errors = [row for row in ours if "ticks" in row], episodes.errors_of(dict(zip(seeds, ours, strict=True)))
    statistics, headline, more = _statistics(rows), kit(game.scenario.game).headline_of(game), dict[str, Any]()
    main, seconds = statistics.get(headline, {}), statistics.pop("cpu_seconds", {}).get("mean")
    if baseline is not None:
        errors += [f"with the baseline, {error}" for error in episodes.errors_of(dict(zip(seeds, theirs, strict=True)))]
        more["differences"] = {name: _difference(name, ours, theirs) for name in statistics}
    for name in (name for name in statistics if details and OF in name):
        figure, _, owner = name.partition(OF)
        more.setdefault("players" if owner in game.agents else "teams", {}).setdefault(owner, {})[figure] = statistics[
            name
        ]
    return {
        "matches": matches,
        "seed": seeds[0],
        "errors": errors,
        "outcomes": dict(Counter(row["outcome"] for row in rows)),
        headline: main.get("mean"),
        "ci95": main.get("ci95"),
        **design.figures(rows, statistics),
        "cycles_per_cpu_second": statistics["ticks"]["mean"] / seconds if seconds else None,
        "statistics": statistics,
        **more,
    }
