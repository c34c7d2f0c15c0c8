"""Plays the runs that the manual shows, and photographs them in the dashboard: `python docs/pictures.py [NAME...]`."""

import contextlib
import io
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx
from PIL import Image
from playwright.sync_api import Page, sync_playwright

LINE = {
    "pursuers": [{"state": [x, y, 0, 0], "R": 0.1} for x, y in [(12, 12), (2, 14), (-6, 9), (-3, 0), (8, -2)]],
    "evader.state": [15, 6, 2, 0],
    "graph": {"shape": "line", "edges": [["pursuer-1", "evader"]]},
}
CRASH = {"seed": 41, "faults": [{"agent": "pursuer-2", "kind": "crash", "at": 0.5}]}
# Each picture's scenario, its keys, the tick that is shown, and the size of the browser's window.
PICTURES = {
    "dashboard": ("pursuit-scattered", CRASH, 130, (1360, 940)),
    "pursuit": ("pursuit", {}, 130, (780, 680)),
    "graph": ("pursuit", LINE, 60, (780, 680)),
    "chase": ("pursuit-teams", {}, 200, (780, 760)),
    "soccer": ("soccer", {"duration": 120}, 300, (780, 800)),
    "keepaway": ("keepaway", {}, 25, (460, 700)),
    "hfo": ("hfo", {"left.players": 3, "right.players": 3, "seed": 10}, 70, (460, 700)),
}


def until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        with contextlib.suppress(httpx.ConnectError):
            if condition():
                return
        time.sleep(0.1)
    raise TimeoutError


def photograph(api: httpx.Client, page: Page, name: str) -> bytes:
    """The whole page of a live run for the dashboard's own picture, and else the field of a replay."""
    scenario, keys, tick, (width, height) = PICTURES[name]
    pace = {"mode": "realtime", "speed": 0.1} if name == "dashboard" else {"mode": "local"}
    run = api.post("/api/runs", json={"scenario": scenario, "set": keys, **pace}).raise_for_status().json()["run_id"]
    if name != "dashboard":
        until(lambda: api.get(f"/api/runs/{run}").json()["status"] == "finished")
    page.set_viewport_size({"width": width, "height": height})
    page.goto(f"{api.base_url}/#/run/{run}")
    if name == "dashboard":
        until(lambda: api.get(f"/api/runs/{run}").json()["ticks"] >= tick)
        return page.screenshot()
    page.get_by_role("slider").fill(str(tick))
    page.wait_for_timeout(2000)  # the camera glides to its place
    return page.locator(".stage").screenshot()


def main(names: list[str], store: str) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "nashwire", "platform", "--port", str(port)]
    platform = subprocess.Popen(command, env=os.environ | {"NASHWIRE_HOME": store})
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300) as api, sync_playwright() as playwright:
            until(lambda: api.get("/health"))
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            for name in names:
                with browser.new_page(device_scale_factor=1.5 if name == "dashboard" else 1) as page:
                    picture = Image.open(io.BytesIO(photograph(api, page, name))).convert("RGB")
                small = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2)
                small.save(Path(__file__).parent / f"images/{name}.png", optimize=True)
    finally:
        platform.terminate()
        platform.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1:] or list(PICTURES), folder)
