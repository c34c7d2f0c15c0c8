"""The tables of docs/soccer-methods.md and docs/learning.md: each method trained, and then played against every style.

    python benchmarks/soccer_learning.py FOLDER              # each row against its controls, under each condition
    python benchmarks/soccer_learning.py FOLDER --by-style   # each row against the baseline, with full vision

FOLDER keeps the policies, their curves and the finished matches, so that the same command resumes.
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import nashwire
from nashwire.experiments.intervals import estimate
from nashwire.experiments.workers import Workers
from nashwire.games.soccer.design import SoccerDesign
from nashwire.games.soccer.kit import SoccerKit
from nashwire.loading import load_game, load_policy
from nashwire.reports.output import write_all
from nashwire.runtime.local import Episode
from nashwire_games.soccer.orders import default_policy
from nashwire_games.soccer.rules import LEFT, TEAM
from nashwire_games.soccer.styles import STYLES

UNMET = "wings"
MET = [style for style in STYLES if style != UNMET]
FIRST_SEED = 10_001
# Each holds for both teams.
CONDITIONS = {
    "full": {},
    "limited": {"left.vision": "limited", "right.vision": "limited"},
    "delay": {"faults": [{"kind": "delay", "delay": 0.1, "loss": 0.1}]},
}
LIMITED_SHARE = 3  # a match with limited vision costs several others, so it gets only one seed in so many


class Row(NamedTuple):
    methods: str = ""
    training: int = 0  # matches
    batch: int = 16
    controls: tuple[str, ...] = ("baseline",)
    start: str | None = None  # the row whose policy it builds on
    keys: dict | None = None
    retrained: bool = False  # under each condition, and not only with full vision
    zeroed: str | None = None  # an array of the untrained policy that the left team does without


ROWS = {
    "baseline": Row(controls=()),
    "attack_q": Row("attack_q", 100, batch=1),
    "library": Row("library", 100, batch=4, controls=("attack_q", "baseline")),
    "no_lapses": Row(zeroed="lapses"),
    "safe_pass": Row("safe_pass", 16, controls=("no_lapses", "baseline"), retrained=True),
    "opponent_model": Row("opponent_model"),
    "random_plans": Row("random_plans"),
    "plan_q": Row("plan_q", 400, batch=4, controls=("random_plans", "baseline")),
    "psp": Row("psp", 3000, controls=("random_plans", "baseline")),
    "adaptive": Row("adaptive", 3000),
    "all": Row("attack_q,library,safe_pass,plan_q,psp,opponent_model", 400, start="adaptive"),
    "shipped": Row(keys={"learner.start": "shipped"}),
}


def play(keys, policy, seed):
    return SoccerDesign.score(Episode(load_game("soccer", keys, seed=seed), policy))


class Study:
    def __init__(self, given, pool):
        self.given, self.pool = given, pool

    def training(self, name):
        return min(ROWS[name].training, self.given.max_training)

    def trained(self, name, condition):
        row = ROWS[name]
        condition = condition if row.retrained else "full"
        file = self.given.folder / f"{name}-{self.training(name)}-{condition}.json"
        if not file.exists():
            print(f"Training {file.stem}", file=sys.stderr)
            nashwire.train(
                "soccer",
                self.training(name),
                file,
                opponents=MET,
                policy=row.start and self.trained(row.start, condition),
                set={"learner.methods": row.methods, **CONDITIONS[condition]},
                batch=row.batch,
                workers=self.given.workers,
            )
        return file

    def policy(self, name, condition):
        if ROWS[name].zeroed:
            policy = default_policy(TEAM)
            policy[ROWS[name].zeroed][LEFT] = 0
            return policy
        return load_policy(self.trained(name, condition), load_game("soccer")) if ROWS[name].training else None

    def cell(self, name, condition, style):
        """The goal difference of each match. A trained policy is played as it is, without learning or exploring."""
        row, folder = ROWS[name], self.given.folder
        seeds = max(2, self.given.matches // (LIMITED_SHARE if condition == "limited" else 1))
        file = folder / f"{name}-{self.training(name)}-{condition}-{style}.json"
        leads = json.loads(file.read_text()) if file.exists() else []
        if len(leads) < seeds:
            keys = {"right.style": style, **CONDITIONS[condition], **(row.keys or {})}
            keys |= {"learner.methods": row.methods} if row.methods and not row.training else {}
            match = partial(play, keys, self.policy(name, condition))
            leads += self.pool.map(match, range(FIRST_SEED + len(leads), FIRST_SEED + seeds))
            write_all(folder, {file.name: lambda path: path.write_text(json.dumps(leads))}, force=True)
            print(f"{file.stem}: {worded(leads)}", file=sys.stderr)
        return leads[:seeds]

    def gains(self, name, control, condition):
        """(styles, seeds): the row's goal differences, less the control's if there is one."""
        leads = np.array([self.cell(name, condition, style) for style in STYLES])
        return leads - self.gains(control, None, condition) if control else leads

    # The styles share their seeds, so in both tables a seed's mean over them is one sample.

    def by_control(self):
        yield ["Row", "Training", "Control", *self.given.conditions]
        for name in self.given.rows:
            for control in ROWS[name].controls or [None]:
                cells = [worded(self.gains(name, control, each).mean(axis=0)) for each in self.given.conditions]
                yield [f"`{name}`", f"{self.training(name):,}", f"`{control}`" if control else "", *cells]

    def by_style(self):
        yield ["Row", "Training", *STYLES, "All five"]
        for name in self.given.rows:
            gains = self.gains(name, None if name == "baseline" else "baseline", "full")
            yield [f"`{name}`", f"{self.training(name):,}", *map(worded, gains), worded(gains.mean(axis=0))]


def worded(values):
    figure = estimate(list(values))
    return f"{figure['mean']:+.2f} ± {figure['ci95']:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--matches", type=int, default=400, help="against each style")
    parser.add_argument("--max-training", type=int, default=sys.maxsize, help="matches for each row")
    parser.add_argument("--rows", nargs="*", choices=ROWS, default=list(ROWS))
    parser.add_argument("--workers", type=int)
    table = parser.add_mutually_exclusive_group()
    table.add_argument("--conditions", nargs="*", choices=CONDITIONS, default=list(CONDITIONS))
    table.add_argument("--by-style", action="store_true")
    given = parser.parse_args()
    SoccerKit().prepare()
    with Workers(given.workers) as pool:
        study = Study(given, pool)
        head, *lines = study.by_style() if given.by_style else study.by_control()
    print(*(f"| {' | '.join(line)} |" for line in (head, ["---"] * len(head), *lines)), sep="\n")


if __name__ == "__main__":
    main()
