"""Takes a run from its start to the store, in any mode. Each run plays in a thread of its own."""

import asyncio
import contextlib
import threading
import time
from functools import partial

import uvloop

from nashwire.registry import kit
from nashwire.runtime.children import EmbeddedBroker, agent_processes
from nashwire.runtime.local import local_runner
from nashwire.runtime.twins import Twins
from nashwire_broker.address import Address
from nashwire_platform.runtime.clock import Clock
from nashwire_platform.runtime.run import Run
from nashwire_platform.runtime.threads import Hung, in_thread
from nashwire_schemas.errors import InputError, NashwireError, PeerError

_FLUSH_SECONDS = 0.1


async def drive(run: Run, broker: Address | EmbeddedBroker | None, quorum_after: float | None) -> None:
    """Play the run and store its result or its failure. A local run has no `broker`; `quorum_after` is `Clock`'s."""
    arena, asked_to_end = run.info.arena or run.id, partial(run.overdue, 0.0)

    async def play_networked() -> None:
        assert address
        opener = Twins(run.coordinator) if run.mode == "realtime" and run.game.scenario.channel.is_set else None
        await Clock(run, address, arena, quorum_after, (opener or run.coordinator).open).play()

    cut_off_compiling = False

    def overdue() -> bool:
        nonlocal cut_off_compiling
        cut_off_compiling = run.compiling
        return run.overdue()

    try:
        address = await broker.address() if isinstance(broker, EmbeddedBroker) else broker
        async with contextlib.AsyncExitStack() as stack:
            if address and run.info.starts_agents:
                death = await stack.enter_async_context(agent_processes(run.game, address, arena, asked_to_end))
                death.add_done_callback(partial(_fail_unless_begun, run))
                stack.callback(death.cancel)
            await in_thread(lambda: kit(run.game.scenario.game).prepare(), give_up=asked_to_end)
            await in_thread(lambda: uvloop.run(play_networked()) if address else _play_local(run), give_up=overdue)
        if run.leaving:
            await in_thread(run.save, give_up=run.overdue)
    except Hung as hung:
        if run.begun and not cut_off_compiling:  # compiling is slow, but no fault of the run
            run.cut_off = f"The run was at tick {run.coordinator.tick}: {hung}"
    except NashwireError as failure:
        run.failure = failure
        if isinstance(failure, PeerError | InputError) and run.info.epoch > 1 and not run.begun:
            run.leave()  # its agents or its broker may be there for the next platform
    await run.end()


def _play_local(run: Run) -> None:
    runner, changed, flush_at = local_runner(run.coordinator), threading.Event(), 0.0
    run.on_change = changed.set
    run.begin()
    while not (run.coordinator.outcome or run.stopping or run.leaving):
        if not run.paused:
            runner.step()
            run.awaits_code = runner.compiling
        elif changed.wait(_FLUSH_SECONDS if run.unsaved else None):
            changed.clear()
        if run.unsaved or time.monotonic() > flush_at:
            run.flush()
            flush_at = time.monotonic() + _FLUSH_SECONDS
    run.halt()


def _fail_unless_begun(run: Run, death: asyncio.Future[bytes]) -> None:
    """A death during the run is part of the game. One before it would only leave the run waiting."""
    if not (death.cancelled() or run.begun):
        news = death.result().decode().strip() or "the process that starts the agents ended"
        failure = InputError if news.endswith(f"status {InputError.exit_status}") else PeerError  # as the agent's was
        run.failure = failure(f"{news} before the run began. If it printed a reason, that is above")
        run.leave() if run.info.epoch > 1 else run.stop()
