"""The estimates of each agent's loop, in tables, figures and the API's pages."""

import csv

import httpx
import numpy as np
import pytest

import nashwire
from nashwire.loading import load_game
from nashwire.reports.exporting import export
from nashwire.reports.stored import StoredRun
from nashwire.runtime.service import Service
from nashwire_platform.api import estimates as route
from nashwire_platform.api.app import create_app
from nashwire_platform.record import Layout
from nashwire_platform.store import Store
from nashwire_schemas.runs import Decision

FAULTS = [
    {"agent": "pursuer-1", "kind": "input_delay", "delay": 0.1, "at": 0.5},
    {"agent": "pursuer-2", "kind": "actuator", "gain": 0.5, "at": 0.9},  # after the last update
]
NOMINAL = {"delay": 0.0, "gain": 1.0, "lag": 0.0, "drift": [0.0] * 4}


@pytest.fixture
def late():
    return nashwire.load(nashwire.run("pursuit", mode="local", set={"faults": FAULTS, "duration": 0.91}))


def stating(*facts, scenario="pursuit", **keys):
    """A run of 100 ticks whose updates, 40 ticks apart, state these facts."""
    game = load_game(scenario, keys)
    decisions = [Decision(40 * number, 40 * number, None, each, "") for number, each in enumerate(facts, 1)]
    return StoredRun.of(game, Layout(game).parts(Layout(game).blank(101)), (), decisions)


def held(line, time):
    """The values that a line of steps has at a time."""
    x, y = line.get_xydata().T
    return {value for value in y[:-1][(x[:-1] < time) & (time < x[1:])] if not np.isnan(value)}


def test_the_table_has_each_change_and_ends_as_the_result_does(late, tmp_path):
    table = late.table("estimates")
    rows = list(zip(*table.values(), strict=True))
    assert [row for row in rows if row[2:4] == ("pursuer-1", "delay")][:2] == [
        (0.41, 41, "pursuer-1", "delay", 0.0, 0.0),
        (0.81, 81, "pursuer-1", "delay", 0.1, 0.1),
    ]
    last = {row[2:4]: row[4:] for row in rows}
    assert last["pursuer-2", "gain"] == (None, 0.5)  # one tick shows that 1 is wrong, and not what is right
    for agent, found in late.result["estimates"].items():
        assert last[agent, "drift_4"] == (found["drift"] and found["drift"][3], found["truth"]["drift"][3])

    export("latest", tmp_path, ["csv"], force=False)
    files = {path.stem: list(csv.DictReader(path.read_text().splitlines())) for path in tmp_path.glob("*.csv")}
    assert [float(row["truth"]) for row in files["estimates"]] == table["truth"]
    assert "estimates" not in {*files["run"][0], *files["decisions"][0], *late.learning}


def test_the_figures_date_the_truth_by_its_fault_and_show_the_last_exploitability(late):
    delay, _, lag, _ = late.plot("estimates").axes
    truth, estimate = delay.lines[:2]
    assert [held(truth, time) for time in (0.2, 0.495, 0.505)] == [{0}, {0}, {0, 0.1}]
    assert [held(estimate, time) for time in (0.2, 0.805, 0.815)] == [set(), {0}, {0.1}]
    assert [[text.get_text() for text in axes.texts] for axes in (delay, lag)] == [[], ["nominal"]]
    assert "estimated" in [label.get_text() for label in late.plot("timeline").axes[0].get_yticklabels()]
    assert late.plot("learning").axes[0].lines[-1].get_xydata().tolist() == [[0.91, late.result["exploitability"]]]
    late.result |= {"exploitability": None, "why_no_exploitability": "the value is 0"}
    assert "since the value is 0" in late.plot("learning").axes[0].get_xlabel().replace("\n", " ")


def test_what_is_not_known_is_never_zero():
    device = {"evader": dict.fromkeys(NOMINAL) | {"truth": None}}
    run = stating({"estimates": {"evader": NOMINAL | {"delay": 0.2, "truth": None}}}, {"estimates": device})
    table = run.table("estimates")
    assert (table["estimate"][-3:], set(table["truth"])) == ([None] * 3, {None})
    (line,) = run.plot("estimates").axes[0].lines
    assert [held(line, time) for time in (0.6, 0.9)] == [{0.2}, set()]


def test_a_crowd_is_drawn_as_its_different_curves():
    loops = {f"pursuer-{seat + 1}": NOMINAL | {"delay": 0.1 * (seat == 17), "truth": NOMINAL} for seat in range(30)}
    figure = stating({"estimates": loops}, scenario="pursuit-scattered", **{"pursuers.1.count": 30}).plot("estimates")
    _, estimates = figure.axes[0].lines
    assert (held(estimates, 0.6), len(estimates.get_xdata())) == ({0, 0.1}, 6)


def test_a_users_own_figure_of_that_name_stays_a_figure():
    run = stating({"estimates": 3.0})
    assert (run.learning["estimates"], run.table("estimates")["time"]) == ([3.0], [])
    with pytest.raises(nashwire.InputError, match="no figure called 'estimates'"):
        run.plot("estimates")


@pytest.mark.parametrize("limit", ["MAX_PAGE_ESTIMATES", "MAX_PAGE_UPDATES"])
async def test_the_api_gives_the_history_in_pages(late, limit, monkeypatch):
    monkeypatch.setattr(route, limit, 1)
    app, start, pages = create_app(Service(Store(), None, standing=False).hub, None), 0, []
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as client:
        while start is not None:
            page = (await client.get(f"/api/runs/{late.info.run_id}/estimates", params={"start": start})).json()
            assert (page["agents"], len(page["history"]) <= 1) == (late.result["estimates"], True)
            start, pages = page["next"], pages + page["history"]
    stated = [each for each in late.decisions if "estimates" in each.facts]
    assert pages == [{"asked": each.asked, "tick": each.tick, "agents": each.facts["estimates"]} for each in stated]
    assert len(pages) > 1
