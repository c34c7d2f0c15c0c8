"""The page on runs that are being played over MQTT."""

import re
import signal

import psutil
import pytest
from playwright.sync_api import expect

from nashwire.registry import kit
from nashwire_schemas.scenario import HIDDEN_KINDS
from support import ENDLESS, sets, until
from support.dashboard import await_motion, clock, estimates_of, find, is_still, pixels, status_of

# Slow ticks and a patient platform, so that a loaded machine loses no agent by itself.
CALM = {"dt": 0.05, "network.lost_after": 1.0}


def start(api, keys=()):
    """Its pursuers are too slow ever to reach the evader, and so to hide it."""
    slow = {f"pursuers.{number}.max_speed": 0.1 for number in (1, 2, 3)} | {"learner.method": "none"}
    return api.start(scenario="pursuit", mode="realtime", set=ENDLESS | CALM | slow | dict(keys))


def pause(page, api, run):
    """Pause the run, and wait until what is on the picture stays where it is."""
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    until(lambda: clock(page) == pytest.approx(api.run(run)["ticks"] * CALM["dt"]) and is_still(page))


@pytest.mark.slow
def test_a_click_on_the_picture_crashes_an_agent_and_another_revives_it(serve, visit):
    api = serve("platform")
    run = start(api)
    page = visit(api)
    expect(status_of(page, "evader")).to_have_text("live")
    await_motion(page)

    pause(page, api, run)
    page.locator("canvas").click(position=find(page, "orange"))
    expect(page.get_by_role("button", name="Revive evader")).to_be_visible()
    page.get_by_role("button", name="Resume").click()
    expect(status_of(page, "evader")).to_have_text("lost")
    assert api.agents(run)["evader"]["status"] == "lost"
    events = page.get_by_role("list", name="Events")
    expect(events).to_contain_text("Fault on evader: crash")
    expect(events).to_contain_text("evader is lost")
    expect(page.locator(".timeline .lost")).not_to_have_count(0)

    page.get_by_role("button", name="Revive evader").click()
    expect(status_of(page, "evader")).to_have_text("live")
    expect(events).to_contain_text("evader is back")
    expect(page.locator(".timeline .returned")).not_to_have_count(0)


@pytest.mark.slow
def test_a_click_cuts_an_edge_and_another_heals_it(serve, visit):
    api = serve("platform")
    run = start(api, {"graph.edges": [["pursuer-1", "evader"]], "evader.max_speed": 0.01})
    page = visit(api)
    events, traffic = page.get_by_role("list", name="Events"), page.locator(".traffic")
    expect(traffic).to_contain_text(re.compile(r"^1 edge · [1-9][\d,]* messages, [\d.]+ kB so far"))
    pause(page, api, run)

    middle = find(page, "teal", alpha=0.28)
    page.locator("canvas").click(position=middle)
    expect(traffic).to_contain_text("1 edge, 1 cut")
    (fault,) = api.json(f"/api/runs/{run}/faults")
    assert (fault["edge"], fault["kind"]) == (["pursuer-1", "evader"], "partition")
    page.get_by_role("button", name="Resume").click()
    expect(events).to_contain_text("Fault on the edge pursuer-1 \N{EN DASH} evader: partition")
    assert len(pixels(page, "teal", alpha=0.28)) < 10

    page.locator("canvas").click(position=find(page, "alarm", least=10, inset=True))  # the cross in the diagram
    expect(events).to_contain_text("Fault lifted from the edge")
    expect(traffic).to_contain_text("1 edge ·")
    page.get_by_role("button", name="Stop").click()
    api.await_status(run, "stopped")
    (cut,) = api.json(f"/api/runs/{run}/graph")["faults"]
    for tick, words in (cut["start"], "1 edge, 1 cut ·"), (cut["stop"], "1 edge ·"):
        page.get_by_role("slider").fill(str(tick))
        expect(traffic).to_contain_text(words)


@pytest.mark.slow
def test_every_fault_on_offer_is_accepted_and_can_be_lifted(serve, visit):
    api = serve("platform")
    run = start(api)
    page = visit(api)
    expect(page.locator(".traffic")).to_contain_text("6 edges ·")
    page.get_by_role("button", name="Pause").click()
    page.get_by_label("Whose link").select_option("pursuer-2")
    menu = page.get_by_label("Fault", exact=True)
    menu.select_option(label="200 ms delay")
    page.get_by_label("The edge's other end").select_option("evader")
    offered = menu.locator("option").all_inner_texts()
    for count, words in enumerate(offered, 1):
        menu.select_option(label=words)
        page.get_by_role("button", name="Add fault").click()
        expect(page.locator(".chips button")).to_have_count(count)
    faults = api.json(f"/api/runs/{run}/faults")
    assert {fault["kind"] for fault in faults if "edge" in fault} == {"delay", "loss", "partition", "dos"}
    assert {fault["kind"] for fault in faults if fault["agent"] == "pursuer-2"} == {"partition", *HIDDEN_KINDS}
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_role("list", name="Events")).to_contain_text("Fault on pursuer-2: false data")
    assert {"200 ms lag", "drift of 0.5"} < set(offered)
    page.get_by_role("button", name="Lift pursuer-2: 200 ms input delay").click()
    expect(page.locator(".chips button")).to_have_count(len(offered) - 1)


@pytest.mark.slow
def test_the_keyboard_alone_starts_steers_and_stops_a_run(serve, visit):
    api = serve("platform")
    page = visit(api, expected=["422"])
    expect(page.get_by_text("Nothing has been played yet")).to_be_visible()

    def tab_to(target):
        expect(target).to_be_enabled()
        for _ in range(40):
            if target.evaluate("element => element === document.activeElement"):
                return page.keyboard
            page.keyboard.press("Tab")
        raise AssertionError(f"Tab does not reach {target}")

    def press(name):
        tab_to(page.get_by_role("button", name=name, exact=True)).press("Enter")

    press("New run")
    tab_to(page.get_by_label("Keys to override")).type("duration=-1")
    press("Start")
    expect(page.locator("dialog .problem")).to_contain_text("duration")
    tab_to(page.get_by_label("Keys to override")).press("ControlOrMeta+a")
    page.keyboard.type("\n".join(f"{key}={value}" for key, value in (ENDLESS | CALM).items()))
    press("Start")
    run = api.newest()
    expect(status_of(page, "pursuer-1")).to_have_text("live")

    press("Crash pursuer-1")
    expect(status_of(page, "pursuer-1")).to_have_text("lost")
    tab_to(page.get_by_label("Fault", exact=True)).type("30")
    press("Add fault")
    until(lambda: [fault["loss"] for fault in api.json(f"/api/runs/{run}/faults")] == [0, 0.3])
    press("Lift all: 30% loss")
    until(lambda: "until" in api.json(f"/api/runs/{run}/faults")[1])
    tab_to(page.get_by_label("Speed")).press("ArrowDown")
    until(lambda: api.run(run)["speed"] == 2)
    press("Stop")
    api.await_status(run, "stopped")
    tab_to(page.get_by_role("slider")).press("Home")
    until(lambda: clock(page) == 0)


@pytest.mark.slow
def test_the_page_recovers_from_a_restart_of_the_platform(serve, visit):
    api = serve("platform")
    run = start(api)
    api.await_ticks(run, 20)
    page = visit(api, f"#/run/{run}", expected=["net::ERR_"])
    await_motion(page)
    banner = page.get_by_text("The platform is not answering")
    expect(banner).to_be_hidden()

    api.process.kill()
    expect(banner).to_be_visible()
    stopped_at = clock(page)
    api.process.start()
    expect(banner).to_be_hidden()
    expect(page.get_by_role("list", name="Events")).to_contain_text("Resumed")
    until(lambda: clock(page) > stopped_at + 0.5)
    await_motion(page)


@pytest.mark.slow
def test_the_page_follows_an_arena_and_a_crash_outlasts_its_episode(serve, spawn, mosquitto, visit):
    keys = sets(CALM | {"duration": 2.0, "capture_radius": 0.0})
    api = serve("platform", "pursuit", "--repeat", "--mode", "realtime", "--broker", mosquitto.url, *keys)
    spawn("agent", "pursuer-1", "pursuer-2", "pursuer-3", "evader", "--stay", "--broker", mosquitto.url)
    page = visit(api, expected=["409"])  # an order may come just as an episode ends

    def await_next_episode():
        seed = api.json("/api/live")[0]["seed"]
        until(lambda: int(re.search(r"seed (\d+)", page.locator("main").inner_text())[1]) > seed)
        return api.json("/api/live")[0]

    page.get_by_role("button", name="Crash pursuer-2").click()
    expect(page.get_by_role("button", name="Revive pursuer-2")).to_be_visible()
    page.get_by_label("Speed").select_option("2")
    until(lambda: api.json("/api/live")[0]["speed"] == 2)
    episode = await_next_episode()
    expect(status_of(page, "pursuer-2")).to_have_text("lost")
    api.await_status(episode["run_id"], "finished")
    presence = api.json(f"/api/runs/{episode['run_id']}/trajectory", start=1)["presence"]
    assert {row[1] for row in presence} == {-1}
    assert episode["speed"] == 2

    page.get_by_role("button", name="Revive pursuer-2").click()
    expect(page.get_by_role("button", name="Crash pursuer-2")).to_be_visible()
    episode = await_next_episode()
    api.await_status(episode["run_id"], "finished")
    assert "fault" not in [event["kind"] for event in api.json(f"/api/runs/{episode['run_id']}/events")]


@pytest.mark.slow
def test_one_click_adds_a_delay_whose_estimate_settles_while_the_team_goes_on_capturing(serve, spawn, mosquitto, visit):
    scenario, keys = kit("pursuit").demo
    api = serve("platform", scenario, "--repeat", "--mode", "lockstep", "--broker", mosquitto.url, *sets(keys))
    page = visit(api, expected=["409"])
    page.get_by_role("button", name="Add fault").click()  # before the agents come, so that it begins at a known tick
    expect(page.get_by_role("button", name="Lift all: 300 ms input delay")).to_be_visible()
    spawn("agent", "pursuer-1", "pursuer-2", "pursuer-3", "evader", "--stay", "--broker", mosquitto.url)
    for agent in "pursuer-1", "pursuer-3":
        expect(estimates_of(page, agent).first).to_have_text("300 (300)")
    expect(page.locator(".panels").first).to_contain_text(re.compile(r"([2-9]) of \1 ended in a capture"))
    expect(page.get_by_role("img", name="Recent episodes").locator("path")).to_have_attribute("d", re.compile("M.*M"))


@pytest.mark.slow
def test_the_page_asks_for_the_token(serve, visit, monkeypatch):
    monkeypatch.setenv("NASHWIRE_TOKEN", "open sesame")
    api = serve("platform")
    page = visit(api, expected=["401"])
    page.get_by_role("button", name="New run").click()
    page.get_by_label("Mode").select_option("local")
    page.get_by_role("button", name="Start").click()
    for token in "wrong", "open sesame":
        assert api.json("/api/runs") == []
        expect(page.get_by_text("That token was refused")).to_have_count(int(token != "wrong"))
        page.get_by_label("Token", exact=True).fill(token)
        page.get_by_role("button", name="Use token").click()
    expect(page.get_by_role("heading", name="pursuit", exact=True)).to_be_visible()


@pytest.mark.slow
def test_the_demo_plays_both_games(serve, visit):
    api = serve("demo")

    def playing():
        assert api.process.popen.poll() is None, api.process.output
        return [run["ticks"] > 0 for run in api.json("/api/live")] == [True, True]

    until(playing, 400)  # it may have to compile
    assert f"The dashboard is at http://127.0.0.1:{api.port}" in api.process.output
    pids = {agent["pid"] for run in api.json("/api/live") for agent in api.agents(run["run_id"]).values()} - {None}
    page = visit(api)
    expect(page.get_by_role("heading", name="Exploitability")).to_be_visible()
    await_motion(page)
    page.get_by_role("link", name="Soccer").click()
    expect(status_of(page, "right-11")).to_have_text("live")
    await_motion(page)
    page.get_by_role("button", name="Crash left-1", exact=True).click()
    expect(status_of(page, "left-1")).to_have_text("lost")
    page.close()

    api.process.signal(signal.SIGINT)
    assert api.process.wait() == 0
    assert not re.search("Traceback|Warning", api.process.output)
    assert len(pids) > 4
    assert not any(map(psutil.pid_exists, pids))
