"""Requests that are past a limit, malformed, or generated from our own OpenAPI document."""

import contextlib
import http.client
import os
import resource
import socket
import subprocess
import sys

import httpx
import pytest
from hypothesis import given, settings

import nashwire
from nashwire.runtime.service import Service
from nashwire_platform.api import guard, limits
from nashwire_platform.api.app import create_app
from nashwire_platform.store import Store
from nashwire_platform.token_bucket import TokenBucket
from support import until
from support.valid import OVERRIDES, faults


@pytest.fixture
def api(serve):
    return serve("platform")


def test_a_token_bucket_refills_at_its_rate_up_to_its_burst():
    bucket = TokenBucket(5, 2)
    assert [sum(bucket.take(now) for _ in range(10)) for now in (0.0, 0.25, 1.5, 100.0)] == [5, 0, 3, 5]


async def test_an_address_past_its_rate_is_told_to_wait_and_others_are_served(monkeypatch):
    monkeypatch.setattr(limits, "BURST", 3)
    monkeypatch.setattr(limits, "RATE", 1e-6)
    app = create_app(Service(Store(), None, standing=True).hub, None)
    for address in "127.0.0.1", "127.0.0.2":
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app, client=(address, 1))) as client:
            answers = [await client.get("http://localhost/health") for _ in range(4)]
        assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
        assert answers[-1].headers["Retry-After"] == "1"


@pytest.mark.slow
def test_an_address_holds_only_so_many_streams(api):
    if resource.getrlimit(resource.RLIMIT_NOFILE)[0] < 2 * limits.MAX_OPEN:
        pytest.skip("a process may open too few files here")
    run = api.start(scenario="pursuit", arena="empty")
    with contextlib.ExitStack() as streams:
        for _ in range(limits.MAX_OPEN):
            reader = streams.enter_context(contextlib.closing(http.client.HTTPConnection("127.0.0.1", api.port)))
            reader.request("GET", f"/api/runs/{run}/stream?rate=0.1")
            assert streams.enter_context(reader.getresponse()).status == 200
        assert "open requests and streams" in api.get("/health").json()["detail"]
    until(lambda: api.get("/health").is_success)


def test_a_request_past_a_size_is_refused_with_the_limit(api):
    for body, cause in [
        (b"[" * 100_000, "nested deeper"),
        (b'{"scenario": {"a": %s}}' % (b"[" * 600 + b"]" * 600), "nested deeper"),
        (b"[%s1]" % (b"{}," * 3_000_000), "5,000,000 values"),
        (b'{"scenario": "pursuit", "set": {"learner.settings.a": "\\ud800"}}', "not UTF-8"),
        (b'{"scenario": "\xff"}', "not UTF-8"),
        (b'{"scenario": "pursuit", "seed": false}', "seed is false"),
    ]:
        answer = api.post("/api/runs", content=body, headers={"Content-Type": "application/json"})
        assert (answer.status_code, cause in answer.json()["detail"]) == (422, True), answer.text
    for head, cause in [
        (b"POST /api/runs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n", b"limit of 64 MiB"),
        (
            b"GET /health HTTP/1.1\r\nHost: localhost\r\nLong: %s\r\n\r\n" % (b"a" * guard.MAX_HEAD_BYTES),
            b"limit of 64 KiB",
        ),
        (b"GET /health HTTP/1.1\r\nEndless: ".ljust(2 * guard.MAX_HEAD_BYTES + 1, b"a"), b"Invalid HTTP request"),
    ]:
        with socket.create_connection(("127.0.0.1", api.port), timeout=30) as connection:
            connection.sendall(head)
            answer = http.client.HTTPResponse(connection)
            answer.begin()
            assert cause in answer.read()
    assert api.json("/api/runs") == []


@pytest.mark.slow
def test_valid_generated_requests_play(api):
    @settings(max_examples=8)
    @given(keys=OVERRIDES["pursuit"])
    def started_run_has_the_digest_of_python(keys):
        keys |= {"duration": 0.5}
        info = api.await_status(api.start(scenario="pursuit", mode="local", set=keys), "finished")
        assert info["digest"] == nashwire.run("pursuit", mode="local", set=keys)["digest"]

    @given(fault=faults(["pursuer-1", "evader", "*"]))
    def fault_is_taken_and_lifted(fault):
        injected = api.post(path, json=fault).raise_for_status().json()
        assert injected["fault"].items() >= fault.items()
        assert api.delete(f"{path}/{injected['index']}").status_code == 204

    path = f"/api/runs/{api.start(scenario='pursuit', arena='empty', set={'duration': 1000.0})}/faults"
    started_run_has_the_digest_of_python()
    fault_is_taken_and_lifted()


@pytest.mark.slow
def test_a_large_request_within_the_limits_plays(api):
    body = b'\xef\xbb\xbf{"scenario": "pursuit", "mode": "local"}'.ljust(guard.MAX_BODY_BYTES)
    headers = {"Content-Type": "application/json", "Cookie": "a" * (guard.MAX_HEAD_BYTES - 1000)}
    run = api.post("/api/runs", content=body, headers=headers).raise_for_status().json()["run_id"]
    assert api.await_status(run, "finished")["result"]["captured"]


@pytest.mark.slow
def test_every_answer_to_a_generated_request_is_as_documented(api, tmp_path):
    run = api.start(scenario="pursuit", mode="local")
    api.await_status(run, "finished")
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.run_id" = "{run}"\n')
    options = [
        "--seed=1",
        "--max-examples=10",
        "--phases=coverage,fuzzing",
        "--exclude-operation-id=start_api_runs_post",  # each would start five processes
        "--exclude-checks=positive_data_acceptance",  # a schema cannot say that `until` must come after `at`
    ]
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{api.base_url}/openapi.json", *options]
    environment = os.environ | {"NO_PROXY": "127.0.0.1"}
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment, timeout=300)
    assert (done.returncode, "generated" in done.stdout) == (0, True), done.stdout + done.stderr
    assert "Traceback" not in api.process.output
