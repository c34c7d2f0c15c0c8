"""The page on stored runs. They are played once, and one platform serves them to every test."""

import itertools
import math
import re

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.spatial import KDTree

import nashwire
from support import NASHWIRE, ROOT, Api, Process, free_port, nashwire_json, until
from support.dashboard import (
    await_playback,
    brightness,
    clock,
    estimates_of,
    find,
    is_still,
    picture,
    pixels,
    status_of,
)

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
CRASH = [{"agent": "pursuer-2", "kind": "crash", "at": 1.0, "until": 2.0}]
LIE = {"agent": "pursuer-1", "kind": "false_data", "bias": [3, 0, 0, 0], "at": 0.1, "until": 0.8}
GRAPH = {
    "capture_radius": 0.0,
    "duration": 2.5,
    "graph": {"shape": "line", "range": 9.0, "changes": [{"at": 2.0, "shape": "complete"}]},
    "faults": [{"edge": ["pursuer-2", "pursuer-[13]"], "kind": "partition", "at": 1.0, "until": 1.5}],
}
LOOPS = [
    {"agent": "pursuer-[23]", "kind": "input_delay", "delay": 0.1, "at": 0.5},
    {"agent": "pursuer-1", "kind": "actuator", "gain": 0.5},
]
RUNS = {
    "late": ("pursuit", {"faults": LOOPS, "duration": 1.5, "capture_radius": 0.0}),
    "graph": ("pursuit", GRAPH),
    "teams": ("pursuit-teams", {}),
    "guards": ("pursuit-guards", {"duration": 1.0}),
    "liar": ("pursuit", {"faults": [LIE], "duration": 2.0}),
    "keepaway": ("keepaway", {}),
    "crash": ("pursuit", {"faults": CRASH}),
    "markup": ("pursuit", {"name": MARKUP, "learner.method": "paper"}),
    "crowd": ("pursuit-scattered", {"pursuers.1.count": 200, "duration": 0.5}),
    "match": (
        "soccer-learning",
        {"name": "soccer", "duration": 120.0, "learner.methods": "pitch_q,attack_q,psp,opponent_model"},
    ),
}

# WCAG 2's contrast ratio between each visible text and the nearest background behind it.
LEAST_CONTRAST = """() => {
  const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
    .map((part) => part / (colour.startsWith("rgb") ? 255 : 1))
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const worded = [...document.body.querySelectorAll("*")].filter((element) =>
    element.checkVisibility() && [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim()));
  return Math.min(...worded.map((element) => {
    const style = getComputedStyle(element);
    const ratio = luminance(element instanceof SVGElement ? style.fill : style.color) / luminance(behind(element));
    return Math.max(ratio, 1 / ratio);
  }));
}"""


@pytest.fixture(scope="module")
def api(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with pytest.MonkeyPatch.context() as patch, Api(free_port()) as api:
        patch.setenv("NASHWIRE_HOME", str(folder))
        plugin = f"{ROOT}/examples/tag.py:TagKit"
        process = Process([*NASHWIRE, "platform", "--plugin", plugin, "--port", api.port], folder / "platform.log")
        try:
            api.results = {key: nashwire.run(name, mode="local", set=keys) for key, (name, keys) in RUNS.items()}
            # A user's game is not interpolated, so its replay must outlast any wait for its frames.
            api.results["own"] = nashwire_json("run", ROOT / "examples/tag.toml", "--mode", "local", "--set=gap=50")
            api.ids = {key: result["run_id"] for key, result in api.results.items()}
            until(lambda: api.get("/health").is_success, 120)
            yield api
        finally:
            process.kill()


def test_a_replay_plays_and_scrubs_to_what_was_recorded(api, visit):
    run = api.ids["crash"]
    page = visit(api, f"#/run/{run}", watch=True)
    await_playback(page)
    pictures = set()
    for tick, status in (150, "lost"), (50, "live"), (300, "live"):
        page.get_by_role("slider").fill(str(tick))
        until(lambda tick=tick: clock(page) == tick / 100)
        *pursuers, evader = api.json(f"/api/runs/{run}/trajectory", start=tick, stop=tick + 1)["states"][0]["bodies"]
        gap, seat = min((math.dist(body[:2], evader[:2]), seat) for seat, body in enumerate(pursuers, 1))
        expect(page.locator(".readout")).to_have_text(f"Nearest: pursuer-{seat}, {gap:.3g} m")
        expect(status_of(page, "pursuer-2")).to_have_text(status)
        assert clock(page) == tick / 100
        pictures.add(picture(page))
    assert len(pictures) == 3
    page.get_by_role("slider").press("End")
    expect(page.locator(".verdict")).to_contain_text(f"at {api.results['crash']['capture_time']:.3f} s")


def test_a_replay_shows_the_graph_of_each_tick(api, visit):
    run, result, seen = api.ids["graph"], api.results["graph"], set()
    page = visit(api, f"#/run/{run}")
    for tick in 0, 99, 100, 149, 150, 199, 200:
        bodies = api.json(f"/api/runs/{run}/trajectory", start=tick, stop=tick + 1)["states"][0]["bodies"]
        listed = set(itertools.combinations(range(4), 2)) - ({(0, 2)} if tick < 200 else set())
        edges = {(a, b) for a, b in listed if math.dist(bodies[a][:2], bodies[b][:2]) <= 9}
        cut = len(edges & {(0, 1), (1, 2)}) * (100 <= tick < 150)
        page.get_by_role("slider").fill(str(tick))
        until(lambda tick=tick: clock(page) == tick / 100)
        words = rf"^{len(edges)} edges?{f', {cut} cut' * bool(cut)} · {result['messages']:,} messages"
        expect(page.locator(".traffic")).to_contain_text(re.compile(words))
        until(lambda cut=cut: (len(pixels(page, "alarm")) > 0) == bool(cut))
        seen.add((len(edges), cut))
    assert len(seen) > 3
    expect(page.get_by_text("none at the end, since the agents hear each other over a graph")).to_be_visible()


def test_an_accused_agent_is_shown_until_it_is_cleared(api, visit):
    run = api.ids["liar"]
    ticks = {event["kind"]: event["tick"] for event in api.json(f"/api/runs/{run}/events")}
    page = visit(api, f"#/run/{run}")
    for tick, status in (ticks["accused"], "accused"), (ticks["cleared"] + 5, "live"):
        page.get_by_role("slider").fill(str(tick))
        expect(status_of(page, "pursuer-1")).to_have_text(status)
    for words in "Fault on pursuer-1: false data", "pursuer-1 is accused: ", "pursuer-1 is cleared":
        expect(page.get_by_role("list", name="Events")).to_contain_text(words)


def test_the_panels_lead_with_exploitability_and_regret(api, visit):
    page, result = visit(api, f"#/run/{api.ids['crash']}"), api.results["crash"]
    first = page.locator(".panels .card").first
    expect(first.get_by_role("heading")).to_have_text("Exploitability")
    expect(first).to_contain_text(f"pursuers {result['pursuer_regret']:.3g}, evader {result['evader_regret']:.3g}")
    for name, curves in ("Weights of the value function", 6), ("Bellman error", 1):
        expect(page.get_by_role("img", name=name).locator("path[d*=H]")).to_have_count(curves)


def test_the_estimates_follow_the_playhead_beside_the_truth(api, visit):
    page = visit(api, f"#/run/{api.ids['late']}")
    unknown = "\N{EN DASH}"
    for tick, delay in (10, f"{unknown} (0)"), (45, "0 (0)"), (60, "0 (100)"), (150, "100 (100)"), (49, "0 (0)"):
        page.get_by_role("slider").fill(str(tick))
        expect(estimates_of(page, "pursuer-2").first).to_have_text(delay)
    expect(estimates_of(page, "pursuer-1")).to_have_text(["0 (0)", "0.5 (0.5)", "0 (0)", "0 (0)"])
    expect(page.locator(".panels").first).to_contain_text("Estimate over time")

    def last_steps():
        """Where each curve of the chart last changes its height, as a share of the run."""
        chart = page.get_by_role("img", name="Estimate over time")
        left, right = (float(chart.locator(".rule").first.get_attribute(end)) for end in ("x1", "x2"))
        found = []
        for path in chart.locator("path").evaluate_all("paths => paths.map((path) => path.getAttribute('d'))"):
            points = np.array(re.findall(r"([\d.]+)[ V]([\d.]+)", path), dtype=float)
            found += [(x - left) / (right - left) for x in points[1:][np.diff(points[:, 1]) != 0, 0][-1:]]
        return found

    expect(page.get_by_label("Whose estimate")).to_have_value("pursuer-2")
    assert last_steps() == pytest.approx([81 / 150, 50 / 150], abs=0.002)
    page.get_by_label("Whose estimate").select_option("pursuer-1")
    assert last_steps() == []
    page.get_by_role("slider").press("End")
    expect(page.get_by_role("list", name="Events")).to_contain_text("Estimate of pursuer-2 and 1 more: 0.1 s late")
    expect(page.get_by_label("Whose estimate")).to_have_value("pursuer-1")
    expect(page.locator(".timeline .estimated")).not_to_have_count(0)
    expect(page.get_by_text(f"{api.results['late']['exploitability']:.2g} at the end")).to_be_visible()


def test_vehicles_obstacles_and_the_assignment_are_drawn_where_they_are(api, visit):
    run = api.ids["teams"]
    state = api.json(f"/api/runs/{run}/trajectory", start=1, stop=2)["states"][0]
    obstacles = api.json(f"/api/runs/{run}/scenario")["obstacles"]
    page = visit(api, "#/runs", reduced_motion="reduce", viewport={"width": 1600, "height": 1100})

    def has_the_state(request):
        """Until such an answer has come, the page guesses at it from other ticks."""
        return "/trajectory" in request.url and "step=1&" in request.url

    with page.expect_request_finished(has_the_state):
        page.goto(f"http://127.0.0.1:{api.port}/#/run/{run}")
    page.get_by_role("slider").fill("1")
    until(lambda: clock(page) > 0 and is_still(page))

    # The obstacles' extent gives the map from metres to pixels.
    grey = pixels(page, "soft", alpha=0.3)
    grey = grey[KDTree(grey).query_ball_point(grey, 2, return_length=True) == 13]  # not the rim of a line or a letter
    low, high = (
        pick([np.add(one["centre"], side * one["radius"]) for one in obstacles], axis=0)
        for pick, side in ((np.min, -1), (np.max, 1))
    )
    scales = (np.ptp(grey, axis=0) + 7) / (high - low)
    assert scales[0] == pytest.approx(scales[1], rel=0.02)

    def place(body):
        return (grey.min(axis=0) + grey.max(axis=0)) / 2 + (body[:2] - (low + high) / 2) * scales * [1, -1]

    def is_near(found, point):
        return np.linalg.norm(found - point, axis=1).min() < 4

    blue, orange, tips = pixels(page, "blue"), pixels(page, "orange"), pixels(page, "soft")
    for seat, body in enumerate(state["bodies"]):
        nose = 17 * np.array([math.cos(body[2]), -math.sin(body[2])])
        assert is_near(blue if seat < 6 else orange, place(body) + nose)
    for seat, evader in enumerate(state["assignment"]):
        goal = place(state["bodies"][evader])
        back = place(state["bodies"][seat]) - goal
        assert np.linalg.norm(back) < 40 or is_near(tips, goal + 17 * back / np.linalg.norm(back))

    page.get_by_role("slider").press("End")
    expect(page.locator(".readout")).to_contain_text("3 of 3 captured")
    expect(page.get_by_role("list", name="Events")).to_contain_text(re.compile(r"evader-\d is captured by pursuer-\d"))
    until(lambda: not len(pixels(page, "orange")))


def test_a_target_is_drawn(api, visit):
    page = visit(api, f"#/run/{api.ids['guards']}", reduced_motion="reduce")
    expect(page.get_by_text("2 pursuers guard a target")).to_be_visible()
    assert find(page, "purple", least=20)["y"] > find(page, "blue")["y"] > find(page, "orange")["y"]
    expect(page.get_by_role("heading", name="Exploitability")).to_have_count(0)


def test_keepaway_has_its_region_and_unequal_sides(api, visit):
    page = visit(api, f"#/run/{api.ids['keepaway']}", reduced_motion="reduce")
    expect(page.get_by_text("3 against 2")).to_be_visible()
    expect(page.locator(".mark.rival")).to_have_count(2)
    until(lambda: len(pixels(page, "purple")))
    region, keepers = pixels(page, "purple"), pixels(page, "blue")
    low, high = region.min(axis=0), region.max(axis=0)
    assert (high - low)[0] == pytest.approx((high - low)[1], abs=3)
    for name, player in api.json(f"/api/runs/{api.ids['keepaway']}/trajectory")["states"][0]["players"].items():
        place = low + (high - low) * [player["x"] / 20 + 0.5, player["y"] / 20 + 0.5]
        assert (min(math.dist(place, pixel) for pixel in keepers) < 8) == name.startswith("left")


def test_goals_are_in_the_timeline(api, visit):
    left, right = api.results["match"]["score"]
    page = visit(api, f"#/run/{api.ids['match']}")
    page.get_by_role("slider").press("End")
    expect(page.locator(".timeline .goal")).to_have_count(left + right)
    expect(page.locator(".timeline .goal").last).to_contain_text(f"Goal, {left} : {right}")
    expect(page.get_by_role("heading", name="Estimates")).to_have_count(0)


def test_a_match_is_fetched_in_pages_and_shows_each_cycle(api, visit):
    run = api.ids["match"]
    states = api.json(f"/api/runs/{run}/trajectory")["states"]
    page = visit(api, f"#/run/{run}")
    changes = [tick for tick in range(1, len(states)) if states[tick]["mode"] != states[tick - 1]["mode"]]
    assert len(changes) > 3
    for tick in changes[-2], changes[-2] - 1, changes[2], len(states) - 1:
        page.get_by_role("slider").fill(str(tick))
        (left, right), mode = states[tick]["score"], re.sub("_[lr]$", "", states[tick]["mode"]).replace("_", " ")
        expect(page.locator(".readout")).to_contain_text(f"{left} : {right} · {mode.capitalize()}")


def test_the_soccer_learners_figures_are_shown(api, visit):
    run, facts, tables = api.ids["match"], {}, []
    for decision in api.json(f"/api/runs/{run}/policies"):
        facts |= decision["facts"]
        tables.append(facts["action_values"])
    page = visit(api, f"#/run/{run}")
    page.get_by_role("slider").press("End")
    expect(page.get_by_text(f"error {facts['opponents']['error']:.3g} m")).to_be_visible()
    expect(page.locator(".pitch circle")).to_have_count(len(facts["opponents"]["predicted"]))
    plan, chance = max(facts["plan_probabilities"].items(), key=lambda pair: pair[1])
    expect(page.locator(".bars li").first).to_have_text(f"{plan.replace('_', ' ')}{chance:.0%}")
    shown = page.get_by_role("group", name="Q matrix").locator("td").all_inner_texts()
    assert shown == [
        "\N{EN DASH}" if q is None else f"{q:.3f}" for row in facts["action_values"]["values"] for q in row
    ]
    before, now = ([q for row in table["values"] for q in row] for table in tables[-2:])
    expect(page.locator(".sheet mark")).to_have_count(sum(old != new for old, new in zip(before, now, strict=True)))
    name, matrix = list(facts["q_matrices"].items())[-1]
    page.get_by_label("Which Q matrix").select_option(name)
    shown = page.get_by_role("group", name="Q matrix").locator("td").all_inner_texts()
    values = [value for row in matrix["values"] for value in row]
    assert list(map(float, shown)) == pytest.approx(values, rel=0.06, abs=1e-3)


def test_a_crowd_is_drawn_and_its_table_stays_short(api, visit):
    page = visit(api, f"#/run/{api.ids['crowd']}", reduced_motion="reduce")
    expect(page.get_by_text("201 of 201 up, 66 listed")).to_be_visible()
    expect(page.get_by_text("66 of 201 listed")).to_be_visible()
    assert clock(page) == 0
    first = picture(page)
    page.get_by_role("button", name="Play").click()
    until(lambda: clock(page) > 0 and picture(page) != first)


def test_a_users_own_game_is_shown(api, visit):
    page = visit(api, f"#/run/{api.ids['own']}", watch=True)
    await_playback(page)
    expect(status_of(page, "runner")).to_have_text("live")


def test_two_runs_are_compared(api, visit):
    page = visit(api, watch=True)
    for key in "crash", "markup":
        page.get_by_label(f"Compare {api.ids[key]}").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("canvas")).to_have_count(2)
    await_playback(page)

    def cells(name):
        return page.get_by_role("row").filter(has=page.get_by_role("rowheader", name=name, exact=True)).locator("td")

    expect(cells("Cost")).to_have_text([f"{api.results[key]['cost']:.6g}" for key in ("crash", "markup")])
    expect(cells("learner.method")).to_have_text(["adp", "paper"])
    expect(cells("dt")).to_have_count(0)
    page.goto(f"http://127.0.0.1:{api.port}/#/compare/{api.ids['late']}/{api.ids['crash']}")
    expect(cells("Estimated delay of pursuer-2")).to_have_text(["0.1", "0"])
    expect(page.get_by_role("rowheader", name="Estimate")).to_have_count(3)


def test_a_name_with_markup_stays_text(api, visit):
    run = api.ids["markup"]
    for path in "#/runs", f"#/run/{run}", f"#/compare/{run}/{api.ids['match']}":
        page = visit(api, path)
        expect(page.get_by_text(MARKUP, exact=True).first).to_be_visible()
        expect(page.locator("main img, main b")).to_have_count(0)
        page.close()


def test_an_unknown_run_is_explained(api, visit):
    page = visit(api, "#/run/nothing", expected=["404"])
    expect(page.locator("main")).to_contain_text("there is no run 'nothing'")


@pytest.mark.parametrize(("width", "scheme"), [(1366, "light"), (1366, "dark"), (360, "light"), (360, "dark")])
def test_every_page_fits_and_is_legible(api, visit, width, scheme):
    ids = api.ids
    page = visit(api, viewport={"width": width, "height": 768}, color_scheme=scheme, reduced_motion="reduce")
    pages = {
        f"#/run/{ids['crash']}": "Exploitability",
        f"#/run/{ids['match']}": "soccer",
        f"#/run/{ids['late']}": "Estimates",
        f"#/compare/{ids['crash']}/{ids['markup']}": "Results",
        "#/runs": "All runs",
    }
    for path, heading in pages.items():
        page.goto(f"http://127.0.0.1:{api.port}/{path}")
        expect(page.get_by_role("heading", name=heading, exact=True)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(LEAST_CONTRAST) >= 4.5
    assert (brightness(page) > 0.5) == (scheme == "light")
