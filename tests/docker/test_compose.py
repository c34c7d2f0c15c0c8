"""The shipped Dockerfile and compose file, with real containers."""

import json
import os
import shlex
import subprocess

import pytest

from support import ROOT, Api, free_port, nashwire, until

pytestmark = pytest.mark.docker
PURSUIT = "pursuer-1", "pursuer-2", "pursuer-3", "evader"


def call(*command, env=None, check=True):
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, env=env, timeout=900)
    assert not (check and done.returncode), done.stdout + done.stderr
    return done.stdout


class Stack:
    def __init__(self, name="test", *flags):
        self.project, self.flags, self.api = f"nashwire-{name}-{os.getpid()}", flags, Api(free_port())
        self.env = os.environ | {
            "NASHWIRE_PORT": str(self.api.port),
            "NASHWIRE_MQTT_PORT": str(free_port()),
            "NASHWIRE_IMAGE": "nashwire:test",
            "NASHWIRE_SOCCER": "0",
            "NASHWIRE_TEAMS": "0",
        }

    def compose(self, *arguments, check=True):
        program = shlex.split(os.environ.get("COMPOSE", "docker compose"))
        return call(*program, "-p", self.project, *self.flags, *arguments, env=self.env, check=check)

    def container(self, service):
        return json.loads(call("docker", "inspect", self.compose("ps", "-aq", service).strip()))[0]

    def runs(self, arena="pursuit"):
        return [run for run in self.api.json("/api/runs") if run["arena"] == arena]

    def await_agents(self, statuses, arena="pursuit", seconds=90):
        """The running episode in which these agents have these statuses."""

        def found():
            run = next(iter(self.runs(arena)), None)
            if run and run["status"] == "running":
                agents = self.api.agents(run["run_id"])
                return all(agents[name]["status"] == status for name, status in statuses.items()) and run
            return None

        return until(found, seconds)

    def await_team(self):
        return self.await_agents(dict.fromkeys(PURSUIT, "live"))

    def await_result(self, run):
        return self.api.await_status(run["run_id"], "finished", 90)["result"]


@pytest.fixture(scope="module")
def stack():
    stack = Stack()
    try:
        call("docker", "image", "rm", "nashwire:test", check=False)
        stack.compose("up", "--detach")
        stack.await_team()
        yield stack
    finally:
        print(stack.compose("logs", "--tail=30", "platform", "broker", "pursuer-2", check=False))
        stack.compose("down", "--volumes", "--timeout=1", check=False)
        stack.api.close()


def test_it_is_healthy_and_safe_by_default(stack):
    for service in "broker", "platform", *PURSUIT:
        until(lambda service=service: stack.container(service)["State"]["Health"]["Status"] == "healthy", 90)
        container = stack.container(service)
        assert container["Config"]["User"].split(":")[0] not in ("", "0", "root")
        assert "python" not in str(container["Config"]["Healthcheck"]["Test"])
        for bindings in (container["HostConfig"]["PortBindings"] or {}).values():
            assert {binding["HostIp"] for binding in bindings} == {"127.0.0.1"}
    readable = stack.compose("exec", "-T", "pursuer-1", "find", "/logins", "-type", "f", "-readable")
    assert readable.split() == ["/logins/pursuit.pursuer-1.login"]


def test_an_agent_has_no_way_to_the_api_and_a_monitor_has(stack):
    network = stack.container("platform")["NetworkSettings"]["Networks"][f"{stack.project}_default"]
    url = f"http://{network['IPAddress']}:8000/metrics"
    code = f"""if True:
        import urllib.request as web
        try:
            print(web.urlopen(web.Request({url!r}, headers={{"Host": "platform:8000"}}), timeout=3).status)
        except OSError as error:
            print(getattr(error, "code", "unreachable"))"""
    assert stack.compose("exec", "-T", "pursuer-1", "python", "-c", code).strip() == "unreachable"
    monitor = "docker", "run", "--rm", f"--network={stack.project}_default", "--entrypoint=python", "nashwire:test"
    assert call(*monitor, "-c", code).strip() == "200"


def test_it_prints_the_published_port_and_builds_only_a_missing_image(stack):
    assert f"http://127.0.0.1:{stack.api.port}" in stack.compose("logs", "platform")
    offline = Stack()
    offline.env = stack.env | {"NASHWIRE_PYTHON_IMAGE": "no image has this name"}
    offline.compose("up", "--detach")
    stack.await_team()


def test_a_killed_pursuer_stays_down_until_it_is_started(stack):
    stack.await_team()
    stack.compose("kill", "pursuer-2")
    disturbed = stack.await_agents({"pursuer-2": "lost"})
    assert stack.await_result(disturbed)["captured"]
    following = stack.await_agents({"pursuer-2": "lost", "pursuer-1": "live"})
    assert stack.await_result(following)["captor"] in ("pursuer-1", "pursuer-3")
    assert following["seed"] > disturbed["seed"]
    stack.compose("start", "pursuer-2")
    stack.await_team()
    replayed = stack.compose("exec", "-T", "platform", "nashwire", "replay", disturbed["run_id"], "--json")
    assert json.loads(replayed)["matches"]


def test_a_paused_pursuer_is_lost_and_comes_back(stack):
    stack.compose("pause", "pursuer-3")
    assert stack.await_result(stack.await_agents({"pursuer-3": "lost"}))["captured"]
    stack.compose("unpause", "pursuer-3")
    stack.await_team()


def test_a_disconnected_pursuer_is_lost_and_comes_back(stack):
    link = f"{stack.project}_agents", stack.container("pursuer-1")["Id"]
    call("docker", "network", "disconnect", *link)
    assert stack.await_result(stack.await_agents({"pursuer-1": "lost"}))["captured"]
    call("docker", "network", "connect", *link)
    stack.await_team()


@pytest.mark.parametrize("service", ["broker", "platform"])
def test_a_run_outlives_a_restart(stack, service):
    def held():
        run = stack.await_team()["run_id"]
        learned = stack.api.json(f"/api/runs/{run}/policies")[:2]
        return len(learned) == 2 and stack.api.post(f"/api/runs/{run}/pause").is_success and (run, learned)

    run, learned = until(held, 90)
    login = stack.compose("exec", "-T", "evader", "cat", "/logins/pursuit.evader.login")
    stack.compose("kill", service)
    stack.compose("start", service)
    until(lambda: stack.api.post(f"/api/runs/{run}/resume").is_success, 90)
    assert stack.await_result({"run_id": run})["captured"]
    assert stack.api.run(run)["epoch"] == (2 if service == "platform" else 1)
    assert stack.api.json(f"/api/runs/{run}/policies")[:2] == learned
    stack.compose("restart", service)
    stack.await_team()
    assert stack.compose("exec", "-T", "evader", "cat", "/logins/pursuit.evader.login") == login


def test_one_variable_adds_a_game_of_six_against_three_that_outlives_a_killed_pursuer(stack):
    assert not stack.runs("teams")
    stack.env["NASHWIRE_TEAMS"] = "1"
    try:
        stack.compose("up", "--detach", "--no-build")
        robots = [*(f"pursuer-{number}" for number in range(1, 7)), "evader-1", "evader-2", "evader-3"]
        stack.await_agents(dict.fromkeys(robots, "live"), "teams", 200)
        stack.compose("kill", "teams-pursuer-2")
        result = stack.await_result(stack.await_agents({"pursuer-2": "lost"}, "teams"))
        assert (result["captured"], len(result["captures"])) == (True, 3)
    finally:
        stack.env["NASHWIRE_TEAMS"] = "0"
        stack.compose("up", "--detach", "--no-build")
    stack.await_team()


def test_a_match_beside_the_pursuit_outlives_a_killed_player(stack):
    stack.env["NASHWIRE_SOCCER"] = "1"
    stack.compose("up", "--detach", "--no-build")
    players = [f"{side}-{number}" for side in ("left", "right") for number in range(1, 12)]
    match = stack.await_agents(dict.fromkeys(players, "live"), "soccer", 400)["run_id"]
    stack.compose("kill", "left-1")
    stack.await_agents({"left-1": "lost"}, "soccer")
    assert stack.api.await_ticks(match, 20)["status"] == "running"
    stack.compose("start", "left-1")
    assert stack.await_agents({"left-1": "live"}, "soccer")["run_id"] == match
    stack.await_team()


@pytest.mark.parametrize("rootless", [False, True])
def test_the_compose_file_of_init_runs_the_users_controller(stack, tmp_path, rootless):
    stack.compose("stop", "--timeout=1")
    (tmp_path / "study").mkdir()
    if os.getuid() == 0:
        os.chown(tmp_path / "study", 4321, 4321)
    nashwire("init", "pursuit", tmp_path / "study")
    if os.getuid() == 0:  # rootless Docker shows a user's files to its containers as root's
        call("chown", "-R", "0:0" if rootless else "4321:4321", tmp_path / "study")
    call("chmod", "-R", "o=", tmp_path / "study")  # as under umask 027
    study = Stack("study", "-f", tmp_path / "study/docker-compose.yml")
    try:
        study.compose("up", "--detach")
        run = study.await_team()
        assert study.await_result(run)["captured"]
        assert study.api.json(f"/api/runs/{run['run_id']}/scenario")["behaviours"][0]["use"] == "controller:Controller"
        login = study.compose("run", "--rm", "logins", "--show", "pursuit/pursuer-2")
        assert login == study.compose("exec", "-T", "pursuer-2", "cat", "/logins/pursuit.pursuer-2.login")
    finally:
        study.compose("down", "--volumes", "--timeout=1", check=False)
