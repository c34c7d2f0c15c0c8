import csv

import numpy as np
import pytest

from nashwire.games.pursuit.reproduction.published import CAPTURES, FINAL_POSITIONS, implied_time
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from support import ROOT, nashwire


def test_the_identity_recovers_the_time_of_a_run_of_the_papers_method():
    game = load_game("pursuit", {"learner.method": "paper", "duration": 1.7})
    final = game.rules.bodies(Episode(game).trajectory.states)[-1, :, :2]
    assert implied_time(game.starts, final, 0.1) == pytest.approx(1.7, abs=1e-6)


def test_the_published_places_belong_to_half_the_published_time():
    starts = load_game("pursuit").starts
    assert implied_time(starts, FINAL_POSITIONS, 0.1) == pytest.approx(4.12 / 2, abs=1e-3)
    for capture in CAPTURES.values():
        assert np.linalg.norm(capture.place - starts[-1, :2]) == pytest.approx(capture.travel, abs=2e-4)


@pytest.mark.long
def test_the_command_sets_each_method_beside_the_paper_and_the_manual_agrees(tmp_path):
    out = tmp_path / "out"
    report = nashwire("reproduce", "--out", out, "--starts", 2, "--format", "svg").stdout
    assert report.strip() == (out / "report.md").read_text().strip()
    assert len(list(out.glob("figure-*.svg"))) == 7
    with (out / "tables-2-3.csv").open() as file:
        times = {(row["experiment"], row["source"]): float(row["time (s)"]) for row in csv.DictReader(file)}
    assert len(times) == 12
    assert times["pursuer 2 deaf", "published"] == 4.32
    assert times["T = 0.4 s", "exact"] == pytest.approx(3.76, abs=0.005)
    assert times["T = 0.4 s", "paper"] != times["T = 0.2 s", "paper"] != times["pursuer 2 deaf", "paper"]
    captures = report.split("## Tables 2 and 3")[1].split("\n\n")[1]
    comparison = report.split("## Exploitability")[1].split("\n\n")[1]
    assert captures in (ROOT / "docs/reproduction.md").read_text()
    assert comparison in (ROOT / "docs/reproduction.md").read_text()
