"""The pool of workers, with real processes."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from nashwire import InputError, NashwireError
from nashwire.experiments import workers
from nashwire.experiments.workers import Workers
from support import Process, free_port, nashwire_json, until
from support.cluster import dask_cluster


def test_results_come_in_order_from_processes_with_one_thread(monkeypatch, tmp_path):
    def meet(name):  # or one quick worker could take both items
        (tmp_path / name).touch()
        until(lambda: len(list(tmp_path.glob("?"))) == 2)
        return os.getpid(), os.environ["OPENBLAS_NUM_THREADS"]

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "4")
    with Workers(2) as pool:
        assert list(pool.map(lambda n: time.sleep(0.2 * (n == 0)) or n * n, range(500))) == [n * n for n in range(500)]
        assert list(pool.map(str, [])) == []
        with pytest.raises(ZeroDivisionError):
            list(pool.map(lambda n: 1 / n, range(-5, 5)))
        pids, threads = zip(*pool.map(meet, "ab"), strict=True)
    assert len({*pids, os.getpid()}) == 3
    assert threads == ("1", "1")
    assert not any(map(psutil.pid_exists, pids))


@pytest.mark.slow
def test_a_killed_workers_items_are_played_again_and_only_a_deadly_one_is_lost(tmp_path):
    def work(n):
        if n == 60 or (n == 30 and not (tmp_path / "once").exists()):
            (tmp_path / "once").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return n

    with Workers(2) as pool:
        assert list(pool.map(work, range(100), lambda why: None)) == [None if n == 60 else n for n in range(100)]
        with pytest.raises(NashwireError, match="ended its worker"):
            list(pool.map(work, [60]))


def test_a_script_needs_no_guard_and_leaves_no_process_when_it_is_killed(tmp_path, processes):
    (tmp_path / "script.py").write_text(
        "import time\nfrom nashwire.experiments.workers import Workers\n"
        "with Workers(2) as pool:\n"
        "    print(list(pool.map(lambda n: -n, [1, 2])), flush=True)\n"
        "    list(pool.map(time.sleep, [600, 600]))\n"
    )
    processes.append(script := Process([sys.executable, tmp_path / "script.py"], tmp_path / "log"))
    until(lambda: "[-1, -2]" in script.output, 60)
    children = psutil.Process(script.popen.pid).children(recursive=True)
    script.kill()
    assert len(children) >= 2

    def gone(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(lambda: all(map(gone, children)))


def test_a_cluster_that_is_absent_or_cannot_be_used_is_named(monkeypatch):
    monkeypatch.setattr(workers, "CLUSTER_SECONDS", 0.3)
    for address in f"tcp://127.0.0.1:{free_port()}", "pigeon://127.0.0.1:1", "":
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            Workers(cluster=address)
    with pytest.raises(InputError, match="one of the two"):
        Workers(2, "tcp://127.0.0.1:1")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"nashwire\[dask\]"):
        Workers(cluster="tcp://127.0.0.1:1")


@pytest.mark.slow
def test_a_cluster_with_no_worker_or_a_dead_scheduler_does_not_hang(tmp_path, monkeypatch):
    with dask_cluster(tmp_path, workers=0) as (address, (scheduler,)), Workers(cluster=address) as pool:
        monkeypatch.setattr(workers, "NO_WORKER_SECONDS", 0.5)
        with pytest.raises(NashwireError, match="has no worker"):
            list(pool.map(abs, [1]))
        scheduler.kill()
        with pytest.raises(NashwireError, match="has gone"):
            list(pool.map(abs, [1]))


@pytest.mark.slow
def test_a_cluster_loses_no_item_that_only_waited_behind_a_deadly_one(tmp_path, monkeypatch):
    def work(n):
        time.sleep(0.5)
        return n or os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    with dask_cluster(tmp_path, workers=3) as (address, _), Workers(cluster=address) as pool:
        assert list(pool.map(work, range(6), lambda why: "lost")) == ["lost", 1, 2, 3, 4, 5]


def test_the_scheduler_needs_no_nashwire_and_a_worker_without_it_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(psutil.__file__).parents[1]))
    bare = [sys.executable, "-S"]  # without `site`, an editable install is not found
    if subprocess.run([*bare, "-c", "import nashwire"], capture_output=True).returncode == 0:
        pytest.skip("nashwire is not an editable install")
    with (
        dask_cluster(tmp_path, workers=1, python=bare) as (address, _),
        Workers(cluster=address) as pool,
        pytest.raises(NashwireError, match=r"a worker of the cluster .* lacks nashwire"),
    ):
        list(pool.map(abs, [1]))


@pytest.mark.slow
def test_evaluate_gives_the_same_figures_on_a_cluster(tmp_path):
    matches = "evaluate", "soccer", "--matches=3", "--set=duration=20"
    here = nashwire_json(*matches, "--workers=1")
    with dask_cluster(tmp_path, workers=1) as (address, _):
        there = nashwire_json(*matches, "--cluster", address)
    assert there["statistics"]["kicks"]["mean"] > 0
    assert there | {"cycles_per_cpu_second": 0} == here | {"cycles_per_cpu_second": 0}
