import pytest

import nashwire as library
from support import ENDLESS, nashwire, nashwire_json


@pytest.mark.slow
def test_runs_are_listed_shown_and_deleted(chase):
    first = chase["run_id"]
    second = library.run("pursuit", mode="local", set={"name": "\x1b[2J", "duration": 0.1})["run_id"]
    listing = nashwire("runs").stdout
    assert [line.split()[0] for line in listing.splitlines()] == ["RUN", second, first]
    assert "\x1b" not in listing
    shown = nashwire("runs", "show", first).stdout
    assert chase["digest"] in shown
    assert f"captured the evader at {chase['capture_time']:.3f} s" in shown
    assert ["2", "s", "healed", "pursuer-2", "crash"] in [line.split() for line in shown.splitlines()]

    assert "no run 'nothing'" in nashwire("runs", "delete", second, "nothing", status=2).stderr
    assert nashwire_json("runs", "show", "latest")["run_id"] == second
    nashwire("runs", "delete", second)
    assert [run["run_id"] for run in nashwire_json("runs", "list")["runs"]] == [first]


@pytest.mark.slow
def test_a_run_that_is_being_played_is_not_deleted(serve, chase):
    api = serve("platform")
    playing = api.start(scenario="pursuit", arena="empty", set=ENDLESS)
    assert "Stop it first" in nashwire("runs", "delete", chase["run_id"], playing, status=2).stderr
    assert len(api.json("/api/runs")) == 2
    assert "has played no tick" in nashwire("export", playing, status=2).stderr


def test_an_option_before_a_subcommand_is_refused():
    assert "after `show`" in nashwire("runs", "--json", "show", "latest", status=2).stderr


def test_an_empty_store_has_no_latest_run():
    assert "has no runs" in nashwire("runs", "show", "latest", status=2).stderr
