"""The page on runs that went wrong, or that lack a figure."""

import pytest
from playwright.sync_api import expect

import nashwire
from nashwire_platform.store.database import Connection
from support import PURSUIT
from support.dashboard import await_playback

pytestmark = pytest.mark.slow

FAULTY = """
import nashwire

class Faulty(nashwire.Behaviour):
    def act(self, observation):
        raise ValueError("<b>no control</b>")
"""


def test_errors_damage_and_missing_figures_are_shown(browser, serve, visit, home, tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    behaviours = [{"agent": "pursuer-2", "use": f"{tmp_path}/faulty.py:Faulty"}]
    faulty = nashwire.run("pursuit", mode="local", set={"behaviours": behaviours})["run_id"]
    unsolved = nashwire.run(PURSUIT / "no-saddle.toml", mode="local", set={"learner.method": "none", "duration": 5.0})
    damaged = nashwire.run("pursuit", mode="local", set={"duration": 0.1})["run_id"]
    with Connection(home / "nashwire.db") as db:
        db.execute("UPDATE runs SET info = 'x' || substr(info, 2) WHERE run = ?", (damaged,))
    edited = nashwire.run("pursuit", mode="local", set={"duration": 0.1})["run_id"]
    with Connection(home / "nashwire.db") as db:
        db.execute("UPDATE setups SET scenario = json_set(scenario, '$.dt', 0.02) WHERE run = ?", (edited,))
    api = serve("platform")

    expect(visit(api, f"#/run/{edited}").locator("main > p")).to_contain_text("is damaged in its scenario")
    page = visit(api, "#/runs", expected=["409"])
    expect(page.locator(f"[data-run='{faulty}']")).to_contain_text("1 error")
    expect(page.locator(f"[data-run='{damaged}']")).to_contain_text("or delete the run")
    expect(page.locator(f"[data-run='{edited}'] .status")).to_have_text("damaged")
    expect(page.locator("main")).not_to_contain_text("Invalid Date")
    page.locator(f"[data-run='{damaged}'] a").click()
    expect(page.locator("main > p")).to_contain_text("is damaged")

    page = visit(api, f"#/run/{faulty}")
    expect(page.get_by_role("region", name="Errors")).to_contain_text("<b>no control</b>")

    page = visit(api, f"#/run/{unsolved['run_id']}", watch=True)
    await_playback(page)
    expect(page.get_by_text("There is no figure against a Nash solution.")).to_be_visible()
    expect(page.get_by_role("region", name="Errors")).to_be_hidden()
