"""Compiling is no part of a game's time, and no fault of a run."""

import asyncio
import threading
import time
from pathlib import Path

import pytest

from nashwire.experiments.workers import Workers
from nashwire.runtime.service import Service
from nashwire.runtime.spec import load_spec
from nashwire_platform.runtime.threads import in_thread
from nashwire_platform.store import Store
from nashwire_schemas.scenario import Fault
from support import ENDLESS, nashwire, until


def compile_slowly(hang):
    from numba.extending import overload

    from nashwire_games.compiling import compiler

    def gate(x): ...

    @overload(gate)
    def _(x):
        time.sleep(2)
        return lambda x: x

    answer = compiler(Path(__file__))(lambda x: 2 * gate(x))(21)
    time.sleep(600 * hang)
    return answer


def import_numba():
    import nashwire_games.compiling  # noqa: F401


@pytest.mark.slow
def test_a_time_limit_counts_neither_compiling_nor_waiting_for_it_but_all_that_follows(tmp_path, monkeypatch):
    monkeypatch.setenv("NASHWIRE_CACHE", str(tmp_path))
    with Workers(2, time_limit=1, warm_up=import_numba) as pool:
        results = pool.map(compile_slowly, [False, False, True], lost=str)
    assert results == [42, 42, "it was stopped at the time limit of 1 s"]


@pytest.mark.slow
@pytest.mark.parametrize("stopped", [True, False], ids=["stopped-meanwhile", "goes-on"])
def test_a_run_says_that_a_fault_makes_it_compile(monkeypatch, stopped):
    """The variant with hidden faults is held back, so that the run waits whether or not that is in the cache."""
    from nashwire_games.compiling import Repeated

    compiled, advance = threading.Event(), Repeated.__call__

    def held_back(self, sim, net, hidden, *rest):
        if hidden is not None:
            compiled.wait()
        return advance(self, sim, net, hidden, *rest)

    async def play():
        service = Service(Store(), None, standing=False)
        async with service.running():
            run = await service.start(load_spec("pursuit", ENDLESS | {"duration": 3000}, None, None, "local", None))
            run.pause(True)
            await in_thread(until, lambda: run.begun, 300)
            run.inject(Fault(agent="pursuer-1", kind="stuck"))
            run.pause(False)
            await in_thread(until, lambda: run.info.compiling)
            if not stopped:
                compiled.set()
                await in_thread(until, lambda: run.info.ticks > 2000, 300)
        return Store().info(run.id), {event.kind for event in Store().events(run.id)}

    monkeypatch.setattr(Repeated, "__call__", held_back)
    info, events = asyncio.run(play())
    assert (info.status, info.error, info.result["errors"], info.compiling) == ("stopped", None, [], False)
    assert events & {"compiling", "compiled"} == ({"compiling"} if stopped else {"compiling", "compiled"})


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run soccer --mode local", "run soccer", "sweep pursuit --seeds 1"])
def test_a_game_that_needs_numba_is_refused_in_one_line_without_it(monkeypatch, tmp_path, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    (line,) = nashwire(*command.split(), status=2).stderr.splitlines()
    assert "NUMBA_DISABLE_JIT is set" in line
