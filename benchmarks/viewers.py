"""What the dashboard costs: python benchmarks/viewers.py [viewers] [opening] [drawing]

viewers   the ticks that a real-time match misses, with 0 and then 20 clients that ask all that the page asks
opening   the time from asking for a stored 6,000-cycle match to its first picture, in Chromium
drawing   frames a second, and the script's time for each, while Chromium replays 22 players and 1,000 pursuers
"""

import asyncio
import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time

import httpx
import numpy as np
import psutil
from playwright.sync_api import sync_playwright

import nashwire

VIEWERS, SECONDS, OPENINGS = 20, 20.0, 5

# Wraps requestAnimationFrame, to time the page's own callbacks.
PROBE = """{
  const request = requestAnimationFrame;
  window.drawn = [];
  window.requestAnimationFrame = (step) => request((now) => {
    const began = performance.now();
    step(now);
    if (document.querySelector("canvas")?.hasAttribute("width")) drawn.push([began, performance.now() - began]);
  });
}"""


@contextlib.contextmanager
def platform():
    command = [sys.executable, "-m", "nashwire", "platform", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stderr.readline())[0], psutil.Process(process.pid)
        finally:
            process.terminate()


async def view(url, run):
    async def poll(path, seconds):
        while True:
            (await client.get(path)).raise_for_status()
            await asyncio.sleep(seconds)

    async def listen():
        async with client.stream("GET", f"/api/runs/{run}/stream?rate=20") as stream:
            async for _ in stream.aiter_raw():
                pass

    async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=30, verify=False) as client:
        for part in "scenario", "state":
            await client.get(f"/api/runs/{run}/{part}")
        known = len((await client.get(f"/api/runs/{run}/news")).json()["decisions"])
        await asyncio.gather(listen(), poll(f"/api/runs/{run}/news?decisions={known}", 0.3), poll("/api/live", 1.0))


async def watch(url, run, count):
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(asyncio.gather(asyncio.Event().wait(), *(view(url, run) for _ in range(count))), SECONDS)


def viewers():
    with platform() as (url, process), httpx.Client(base_url=url, trust_env=False, timeout=60) as api:
        run = api.post("/api/runs", json={"scenario": "soccer", "mode": "realtime"}).json()["run_id"]

        def ticks():
            return api.get(f"/api/runs/{run}").json()["ticks"]

        while ticks() < 30:
            time.sleep(0.2)
        for count in 0, VIEWERS:
            first, began, cpu = ticks(), time.monotonic(), sum(process.cpu_times()[:2])
            asyncio.run(watch(url, run, count))
            last, seconds, cpu = ticks(), time.monotonic() - began, sum(process.cpu_times()[:2]) - cpu
            time.sleep(1.0)
            presence = np.array(api.get(f"/api/runs/{run}/trajectory?start={first}&stop={last}").json()["presence"])
            print(
                f"{count:2} viewers: {last - first} ticks in {seconds:.1f} s, {(presence < 1).any(axis=1).sum()} with "
                f"a missed answer; platform CPU {cpu / seconds:.0%}, memory {process.memory_info().rss / 2**20:.0f} MiB"
            )


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def opened(browser, url, run):
    """A fresh page, with an empty cache, that has drawn its first picture."""
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.add_init_script(PROBE)
    page.goto(f"{url}/#/run/{run}")
    page.wait_for_selector("canvas[width]")
    return contextlib.closing(page)


def opening():
    run = nashwire.run("soccer", mode="local")["run_id"]
    with platform() as (url, _), chromium() as browser:
        times = []
        for _ in range(1 + OPENINGS):
            with opened(browser, url, run) as page:
                times.append(sum(page.evaluate("drawn[0]")) / 1000)
    print(
        f"opening a match: median {np.median(times[1:]):.2f} s, worst {max(times[1:]):.2f} s; "
        f"as the first request that a platform serves, {times[0]:.2f} s"
    )


def drawing():
    runs = {
        "22 players": nashwire.run("soccer", mode="local", set={"duration": 60.0}),
        "1,000 pursuers": nashwire.run(
            "pursuit-scattered", mode="local", set={"pursuers.1.count": 1000, "capture_radius": 0.0, "duration": 6.0}
        ),
    }
    with platform() as (url, _), chromium() as browser:
        for name, result in runs.items():
            with opened(browser, url, result["run_id"]) as page:
                page.wait_for_timeout(5000)
                began, spent = np.array(page.evaluate("drawn")).T
            print(
                f"{name}: {1000 / np.diff(began).mean():.0f} frames a second; "
                f"script {np.median(spent):.1f} ms a frame, {np.percentile(spent, 99):.1f} ms at the 99th percentile"
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (viewers, opening, drawing)}
    with tempfile.TemporaryDirectory() as os.environ["NASHWIRE_HOME"]:
        for name in sys.argv[1:] or parts:
            parts[name]()
    print(f"load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
