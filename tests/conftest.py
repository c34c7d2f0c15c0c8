import os
import shutil
import signal

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pytest
from hypothesis import settings

from support import NASHWIRE, Api, Mosquitto, Process, free_port, mosquitto_program, until

settings.register_profile("nashwire", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("nashwire")

# A shell's background job ignores SIGINT. The tests' children would inherit that, and never see a Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has a store of its own, and none of the user's settings."""
    for name in ("BROKER", "LOGIN", "CA_FILE", "CERT_FILE", "KEY_FILE", "ARENA", "TOKEN"):
        monkeypatch.delenv(f"NASHWIRE_{name}", raising=False)
    monkeypatch.setenv("NASHWIRE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def processes():
    """Whatever is put in this list is killed after the test."""
    started = []
    yield started
    for process in started:
        process.kill()


@pytest.fixture
def mosquitto(tmp_path, processes):
    processes.append(Mosquitto(tmp_path))
    return processes[-1]


@pytest.fixture(params=["mosquitto", "amqtt"])
def embedded(request, tmp_path, monkeypatch):
    """Each kind of embedded broker. A Mosquitto that will not start leaves the work to amqtt."""
    if request.param == "amqtt":
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin/mosquitto").symlink_to(shutil.which("false"))
        monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    else:
        mosquitto_program()  # skips the test where there is none
    return request.param


@pytest.fixture
def spawn(tmp_path, processes):
    """Start a `nashwire` command in the background."""

    def start(*arguments):
        processes.append(Process([*NASHWIRE, *arguments], tmp_path / f"{len(processes)}-{arguments[0]}.log"))
        return processes[-1]

    return start


@pytest.fixture
def serve(spawn):
    """Start a command that takes --port, and give a client of its API, with the command as `process`."""
    clients = []

    def start(*arguments):
        api = Api(free_port())
        clients.append(api)
        api.process = spawn(*arguments, "--port", api.port)
        until(lambda: api.process.popen.poll() is not None or api.get("/health").is_success, 120)
        assert api.process.popen.poll() is None, api.process.output
        return api

    yield start
    for client in clients:
        client.close()
