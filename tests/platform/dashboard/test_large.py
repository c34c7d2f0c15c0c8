"""A run with too many edges or events for one answer is served in pages, which the dashboard follows."""

import itertools

import pytest
from msgspec.json import encode
from playwright.sync_api import expect

import nashwire
from nashwire_platform.api.watching import MAX_NEWS
from nashwire_platform.store import Batch, Store
from nashwire_schemas.runs import Event
from support.dashboard import picture

pytestmark = pytest.mark.slow


def test_a_graph_of_many_large_changes_comes_in_pages_and_is_drawn(serve, visit):
    def clique(size):
        return [[[f"pursuer-{seat + 1}" for seat in range(size)]] * 2]

    sizes = {tick: 5 if tick % 20 == 5 else 100 - tick % 2 for tick in range(1, 80)}
    changes = [{"at": tick / 100, "edges": clique(size)} for tick, size in sizes.items()]
    keys = {"pursuers.1.count": 100, "duration": 0.8, "capture_radius": 0, "learner.method": "none"}
    keys |= {"graph.edges": clique(3), "graph.changes": changes, "graph.relay": False}
    run = nashwire.run("pursuit-scattered", mode="local", set=keys)["run_id"]
    api, start, served = serve("platform"), 0, []
    while start is not None:
        answer = api.get(f"/api/runs/{run}/graph", params={"start": start})
        assert len(answer.content) < 1_000_000
        served, start = served + answer.json()["changes"], answer.json()["next"]
    wanted = ({0: 3} | sizes).items()
    assert served == [{"tick": at, "edges": list(map(list, itertools.combinations(range(n), 2)))} for at, n in wanted]
    assert api.json(f"/api/runs/{run}/graph", start=500)["changes"] == served[-1:]

    page, pictures = visit(api, f"#/run/{run}"), set()
    for tick, words in (70, "4,950 edges"), (65, "10 edges"), (0, "3 edges"), (35, "4,851 edges"):
        page.get_by_role("slider").fill(str(tick))
        expect(page.locator(".traffic")).to_contain_text(words)
        pictures.add(picture(page))
    assert len(pictures) == 4


def test_the_news_of_many_events_comes_in_pages(serve, visit):
    store, run = Store(), nashwire.run("pursuit", mode="local", set={"duration": 0.1})["run_id"]
    events = [Event(10, "fault", "evader", f"number {number}") for number in range(2 * MAX_NEWS)]
    store.write(Batch(run, encode(store.info(run)), encode(store.agents(run)), None, events, [])).result()
    api = serve("platform")
    news = api.json(f"/api/runs/{run}/news")
    assert (len(news["events"]), news["more"]) == (MAX_NEWS, True)
    page = visit(api, f"#/run/{run}")
    page.get_by_role("slider").fill("10")
    expect(page.get_by_role("list", name="Events")).to_contain_text(events[-1].detail)
