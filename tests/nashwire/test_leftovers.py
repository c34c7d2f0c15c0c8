"""After SIGKILL no process and no temporary file stays, even if the processes that tidy up are killed too."""

import contextlib
import subprocess
import sys

import psutil
import pytest

from nashwire_schemas.leftovers import process_group, temporary_folder
from support import ENDLESS, sets, until

HOLDER = """
import sys, time
from nashwire_schemas.leftovers import process_group, temporary_folder

with temporary_folder() as folder, process_group(["sh", "-c", "sleep 600 & echo ready; wait"]):
    (folder / "secret").touch()
    time.sleep(600)
"""
HANGS = """
import nashwire, pathlib, time

class Hangs(nashwire.Behaviour):
    def __init__(self):
        pathlib.Path(__file__).with_suffix(".hung").touch()
        time.sleep(600)
"""


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """The folder for the temporary files of the commands that the test starts. A shell would trip on its name."""
    (folder := tmp_path / "it's $HERE *").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def alive(processes):
    def lives(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(lives, processes))


def kill_together(processes):
    """Each is frozen first, so that none can notice the end of another."""
    for process in processes:
        process.suspend()
    for process in processes:
        process.kill()


def test_a_folder_and_a_process_end_with_their_block(tmp_path):
    command = ["sh", "-c", "sleep 600 & echo; wait"]
    with temporary_folder(tmp_path) as folder, process_group(command, stdout=subprocess.PIPE) as process:
        (folder / "file").touch()
        process.stdout.readline()
        started = [psutil.Process(process.pid), *psutil.Process(process.pid).children()]
    assert (len(started), list(tmp_path.iterdir())) == (2, [])
    until(lambda: not alive(started))


def test_a_folder_and_a_process_end_with_a_holder_that_is_killed(temporary):
    with subprocess.Popen([sys.executable, "-c", HOLDER], stdout=subprocess.PIPE) as holder:
        until(lambda: list(temporary.glob("*/secret")))
        holder.stdout.readline()
        started = psutil.Process(holder.pid).children(recursive=True)
        holder.kill()
    assert len(started) == 2
    until(lambda: not alive(started) and not list(temporary.iterdir()))


@pytest.mark.slow
@pytest.mark.parametrize("victims", ["wrapper", "children", "all"])
def test_nothing_outlives_a_run_that_is_killed_with_its_helpers(serve, embedded, temporary, victims):
    api = serve("run", "pursuit", "--mode=realtime", *sets(ENDLESS))
    api.await_ticks(api.newest(), 5)
    run = psutil.Process(api.process.popen.pid)
    family = run.children(recursive=True)
    assert list(temporary.glob("*/*.login"))
    wrapper = [child for child in family if "nashwire_broker.embedded" in child.cmdline()]
    kill_together([run, *{"wrapper": wrapper, "children": run.children(), "all": family}[victims]])
    until(lambda: not alive(family) and not list(temporary.iterdir()), 10)


@pytest.mark.slow
def test_a_hung_agent_does_not_outlive_a_run_that_is_killed_with_its_forkserver(spawn, tmp_path):
    (tmp_path / "hangs.py").write_text(HANGS)
    process = spawn("run", "pursuit", f'--set=behaviours=[{{agent="evader", use="{tmp_path}/hangs.py:Hangs"}}]')
    until((lambda: (tmp_path / "hangs.hung").exists()), 60)
    run = psutil.Process(process.popen.pid)
    family = run.children(recursive=True)
    assert len(family) >= 6
    kill_together([run, *run.children()])
    until(lambda: not alive(family), 10)
