"""Real brokers and processes for the tests, and waiting on them."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parents[2]
PURSUIT = ROOT / "tests/data/pursuit/scenarios"
NASH_VALUES = json.loads((PURSUIT.parent / "nash_values.json").read_text())
NASHWIRE = [sys.executable, "-m", "nashwire"]
# A game that nobody wins, for tests that need time to disturb it.
ENDLESS = {"capture_radius": 0.0, "duration": 600.0}


def table(name="paper", **changes):
    return tomllib.loads((PURSUIT / f"{name}.toml").read_text()) | changes


def sets(overrides):
    return [f"--set={key}={value}" for key, value in overrides.items()]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition, seconds=30.0):
    """The first true value of `condition`. A server that does not answer counts as false."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if value := condition():
                return value
        except (httpx.TransportError, ConnectionError):
            pass
        time.sleep(0.02)
    code = condition.__code__
    raise AssertionError(f"{code.co_filename}:{code.co_firstlineno} did not come true in {seconds} s")


def nashwire(*arguments, status=0, timeout=180):
    done = subprocess.run([*NASHWIRE, *map(str, arguments)], capture_output=True, text=True, timeout=timeout)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def nashwire_json(*arguments, **options):
    return json.loads(nashwire(*arguments, "--json", **options).stdout)


class Process:
    """A program that can be killed and started again. What it prints is kept in a file."""

    def __init__(self, command, log):
        self.command, self.log = [str(part) for part in command], log
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.popen = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def signal(self, number):
        self.popen.send_signal(number)

    def kill(self):
        self.popen.kill()
        self.popen.wait()

    def wait(self, seconds=60):
        return self.popen.wait(seconds)

    @property
    def output(self):
        return self.log.read_text()


def mosquitto_program():
    """The installed Mosquitto. Without one the test is skipped."""
    program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin")
    if program is None:
        assert not os.environ.get("CI"), "CI must install Mosquitto"
        pytest.skip("Mosquitto is not installed")
    return program


class Mosquitto(Process):
    def __init__(self, folder, settings="allow_anonymous true"):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        config = folder / f"mosquitto-{self.port}.conf"
        config.write_text(
            f"user {getpass.getuser()}\nset_tcp_nodelay true\nlistener {self.port} 127.0.0.1\n{settings}\n"
        )
        super().__init__([mosquitto_program(), "-c", config], folder / "mosquitto.log")

    def start(self):
        super().start()
        until(lambda: socket.create_connection(("127.0.0.1", self.port)).close() is None)


class Api(httpx.Client):
    def __init__(self, port):
        super().__init__(base_url=f"http://127.0.0.1:{port}", timeout=30, trust_env=False)
        self.port = port

    def json(self, path, **params):
        return self.get(path, params=params).raise_for_status().json()

    def start(self, **request):
        answer = self.post("/api/runs", json=request)
        assert answer.status_code == 201, answer.text
        return answer.json()["run_id"]

    def newest(self):
        return until(lambda: self.json("/api/runs"), 120)[0]["run_id"]

    def run(self, run):
        return self.json(f"/api/runs/{run}")

    def agents(self, run):
        return {agent["id"]: agent for agent in self.json(f"/api/runs/{run}/agents")}

    def await_status(self, run, status, seconds=60):
        return until(lambda: (info := self.run(run))["status"] == status and info, seconds)

    def await_agent(self, run, name, status, seconds=30):
        return until(lambda: (agent := self.agents(run)[name])["status"] == status and agent, seconds)

    def await_ticks(self, run, more):
        goal = until(lambda: self.run(run))["ticks"] + more
        return until(lambda: (info := self.run(run))["ticks"] >= goal and info, 60)
