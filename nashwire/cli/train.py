"""`nashwire train`."""

from pathlib import Path
from typing import Annotated

import typer

from nashwire.cli import batches, options


def train(
    scenario: options.Scenario,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the policy.")],
    matches: Annotated[
        int | None, typer.Option(metavar="N", help="Episodes to learn from; each scenario has a default.")
    ] = None,
    opponent: Annotated[
        list[str] | None, typer.Option(metavar="TEAM", help=f"{options.OPPONENT} Several are met in turn.")
    ] = None,
    policy: options.Policy = None,
    rehearse: options.Rehearse = False,
    seed: options.Seed = None,
    sets: options.Sets = None,
    batch: Annotated[int | None, typer.Option(metavar="N", help="Episodes played side by side; by default 16.")] = None,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    time_limit: batches.TimeLimit = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the policy and curve if they exist.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Run the scenario's learner over many episodes, and write its policy and a learning curve."""
    from nashwire.cli.terminal import print_json
    from nashwire.experiments import training
    from nashwire.experiments.divergence import DIVERGED

    with batches.working("Interrupted. The same command resumes from the last checkpoint.") as show:
        report = training.train(
            scenario,
            matches,
            out,
            opponents=opponent or (),
            policy=policy,
            seed=seed,
            set=options.overrides(sets),
            rehearse=rehearse,
            batch=batch,
            workers=workers,
            cluster=cluster,
            time_limit=time_limit,
            force=force,
            progress=lambda scores: show(len(scores), matches, _recent(scores[-training.RECENT :])),
        )
    if as_json:
        print_json(report)
    elif report["policy"]:
        earlier = f", {report['resumed']:,} of them from an earlier start" if report["resumed"] else ""
        print(f"Trained {', '.join(report['methods'])} for {report['matches']:,} episodes{earlier}.")
        if diverged := report["outcomes"].get(DIVERGED):
            print(f"{diverged:,} of the episodes diverged.")
        measure = f"nashwire evaluate {scenario} --policy {out}{' --rehearse' * rehearse}"
        print(f"The curve, {report['curve']}, includes the cost of exploring. To measure the policy: {measure}")
    batches.exit_on(report["errors"])


def _recent(scores: list[float | None]) -> str:
    known = [score for score in scores if score is not None]
    if len(known) < len(scores):
        return f"episodes; {len(scores) - len(known)} of the last {len(scores)} have no result"
    return f"episodes; the last {len(known)} have a mean of {sum(known) / len(known):.4g}"
