"""The platform's service: it starts runs, plays several at once, and resumes those that were interrupted."""

import asyncio
import contextlib
import logging
import sys
from collections.abc import AsyncIterator, Collection, Coroutine
from dataclasses import replace
from typing import Any, cast

from nashwire.loading import load_game, read_table
from nashwire.registry import build_learner, built_in_scenarios, kit
from nashwire.reports.reader import reader_for
from nashwire.runtime.children import EmbeddedBroker
from nashwire.runtime.runner import drive
from nashwire.runtime.spec import RunSpec, load_spec
from nashwire_broker.address import Address
from nashwire_games.interface import Arrays
from nashwire_platform.runtime.claim import ArenaClaim
from nashwire_platform.runtime.hub import Hub
from nashwire_platform.runtime.run import Conflict, Run, new_info
from nashwire_platform.runtime.threads import in_thread
from nashwire_platform.store import Store
from nashwire_schemas.errors import InputError, NashwireError
from nashwire_schemas.requests import StartRun
from nashwire_schemas.rng import MAX_SEED
from nashwire_schemas.runs import UNFINISHED, RunInfo

MAX_LIVE_RUNS = 16
_NEXT_EPISODE_QUORUM = 3.0  # seconds that an episode waits for one more of those who played the last
_EPISODE_GAP = 1.0
_SWITCH_SECONDS = 0.0002  # with Python's 5 ms, one busy run would add that to each system call of the others

log = logging.getLogger("nashwire")


class Service:
    def __init__(self, store: Store, broker: Address | EmbeddedBroker | None, *, standing: bool) -> None:
        """A `standing` platform leaves its runs for the next one when it exits, and is patient with its broker.

        It also keeps its broker's login to itself: agents that it starts get an embedded broker.
        """
        self._store, self._standing = store, standing
        self._broker = broker if isinstance(broker, Address) else None
        self._embedded = broker if isinstance(broker, EmbeddedBroker) else None
        self._tasks: set[asyncio.Task[None]] = set()
        self._claims: dict[str | None, ArenaClaim] = {}
        scenarios = {name: read_table(path) for name, path in built_in_scenarios().items()}
        self.hub = Hub(store, reader_for, self._requested, scenarios)
        if standing:
            sys.setswitchinterval(_SWITCH_SECONDS)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """At its end the live runs are stopped or, on a standing platform, left for the next."""
        try:
            yield
        finally:
            self._store.stop_waiting()
            live = list(self.hub.live.values())
            for run in live:
                with contextlib.suppress(Conflict):
                    run.leave() if self._standing else run.stop()
            for run in live:
                await run.ended.wait()
            tasks = [*self._tasks, *(claim.task for claim in self._claims.values())]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            if self._embedded:
                self._embedded.close()

    async def start(self, spec: RunSpec, after: Run | None = None) -> Run:
        """Start a run, and return once it is in the store. An episode waits for those who played the one `after`."""
        learner = await in_thread(build_learner, spec.game, spec.policy)
        info = new_info(spec.game, spec.mode)
        info.arena, info.starts_agents, info.speed = spec.arena, spec.starts_agents, spec.speed
        info.episode, info.resumable = spec.series is not None, self._standing
        info.series = spec.series or await in_thread(spec.fingerprint)
        async with self._admitting(info):
            run = await in_thread(Run, self._store, spec.game, learner, info)
            for fault in spec.faults:
                run.inject(fault)
            quorum_after = spec.game.scenario.network.join_timeout if info.episode else None
            if after and after.coordinator.tick:
                run.expected = {seat for seat, here in enumerate(after.coordinator.members.present) if here}
                quorum_after = _NEXT_EPISODE_QUORUM
            self._play(run, quorum_after)
        await in_thread(run.written.result)
        return run

    def resume_all(self, but: Collection[str | None]) -> None:
        """Resume the runs that a standing platform left, `but` for those in these arenas, and episodes."""
        for info in self._interrupted():
            if not info.episode and info.arena not in but:
                self._spawn(self._resume(info))

    async def take_over(self, spec: RunSpec) -> Run:
        """Resume the interrupted run of this scenario, first policy and mode in the spec's arena, or start anew."""
        await self._claim(spec.arena)
        wanted = spec.series or await in_thread(spec.fingerprint), spec.series is not None, spec.mode
        for info in await in_thread(self._interrupted):
            if info.arena != spec.arena:
                continue
            if (info.series, info.episode, info.mode) != wanted:
                log.info("Run %s stays interrupted: it has another scenario, seed, policy or mode", info.run_id)
            elif await self._resume(info):
                return self.hub.live[info.run_id]
        return await self.start(await in_thread(self._next_episode, spec, True) if spec.series else spec)

    async def repeat(self, spec: RunSpec, keep: int) -> None:
        """Play episode after episode in the spec's arena until cancelled, and keep the last `keep` in the store.

        An episode takes on the last one's speed, and the faults that were injected into it with no end.
        """
        assert spec.arena
        spec = replace(spec, series=await in_thread(spec.fingerprint))
        run = await self.take_over(spec)
        while True:
            self.hub.last_episodes[spec.arena or ""] = run
            await run.ended.wait()
            if isinstance(run.failure, InputError):  # such as a refused login, which no wait will mend
                raise run.failure
            injected = run.coordinator.faults.faults[len(run.game.scenario.faults) :]
            lasting = [fault.model_copy(update={"at": 0.0}) for fault in injected if fault.until is None]
            spec = replace(spec, speed=run.speed, faults=lasting)
            await in_thread(self._store.prune, spec.arena, keep)
            following = await in_thread(self._next_episode, spec, False)
            while run.ended.is_set():
                await asyncio.sleep(_EPISODE_GAP)
                await self._claim(spec.arena)
                with contextlib.suppress(Conflict):  # a user's run has the arena, or the last free place
                    run = await self.start(following, run)
                    break

    async def join_options(self, arena: str) -> str:
        """The options of `nashwire agent` that reach this arena."""
        login = None if self._broker else self._own_broker().login
        return f"{(await self.broker_address()).options(login)} --arena {arena}"

    async def broker_address(self) -> Address:
        """Where agents that are started apart find this platform."""
        return self._broker or await self._own_broker().address()

    def _next_episode(self, first: RunSpec, announce: bool) -> RunSpec:
        """The episode after the last stored one of the series: the next seed, and what that one has learned."""
        assert first.arena
        last, parts = self._store.last_episode(first.arena, first.series), kit(first.game.scenario.game)
        if last is None:
            log.info("Arena %s starts afresh: no stored episode has this scenario, seed and first policy", first.arena)
            return first

        def carried_from(episode: RunInfo | None) -> Arrays | None:
            learned = episode and self._store.policy_file(episode.run_id)
            return parts.carried_over(learned.arrays_for(first.game)) if learned else None

        seed = (last.seed + 1) % (MAX_SEED + 1)
        # Some learners hand on what they know only at an episode's end.
        policy = carried_from(last) or carried_from(self._store.last_episode(first.arena, first.series, finished=True))
        if announce:
            carried = " and what it had learned" if policy else ""
            log.info("Arena %s carries on from episode %s, with seed %d%s", first.arena, last.run_id, seed, carried)
        return replace(first, game=parts.reseeded(first.game, seed), policy=policy or first.policy)

    async def _requested(self, request: StartRun) -> Run:
        table = (
            self.hub.scenarios.get(request.scenario.lower()) if isinstance(request.scenario, str) else request.scenario
        )
        if table is None:
            raise InputError(f"scenario: give its keys, or one of the names {', '.join(self.hub.scenarios)}")
        given = table, request.set, request.seed, request.policy, request.mode, request.arena
        spec = await in_thread(lambda: load_spec(*given, starts_agents=request.arena is None, speed=request.speed))
        run = await self.start(spec)
        if spec.arena:
            log.info("Agents join run %s with: nashwire agent NAME %s", run.id, await self.join_options(spec.arena))
        return run

    def _interrupted(self) -> list[RunInfo]:
        return [info for info in self._store.runs() if info.status == "interrupted" and info.resumable]

    async def _resume(self, info: RunInfo) -> bool:
        def restore() -> Run:
            self._store.check(info.run_id)
            if not self._store.is_of_this_release(info.run_id):
                raise InputError("another release stored it. All that it played can still be read")
            game = load_game(self._store.scenario(info.run_id))
            if not self._store.can_resume(info.run_id, game):
                raise InputError("it began under other rules or settings. All that it played can still be read")
            first = self._store.policy_file(info.run_id, 0)
            learner = build_learner(game, first.arrays_for(game) if first else None)
            if not self._store.locks.take(info.run_id) or self._store.info(info.run_id).status not in UNFINISHED:
                raise InputError("another platform has resumed it")
            return Run(self._store, game, learner, info)

        try:
            async with self._admitting(info):
                run = await in_thread(restore)
                # Lockstep is exact only with all the agents that it had. The others may go on without some.
                exact = not info.episode and (info.mode != "realtime" or not run.coordinator.tick)
                self._play(run, None if exact else run.game.scenario.network.join_timeout)
        except NashwireError as error:
            self._store.locks.free(info.run_id)
            log.warning("Run %s cannot be resumed: %s", info.run_id, error)
            return False
        log.info("Run %s resumes at tick %d", run.id, run.coordinator.tick)
        return True

    @contextlib.asynccontextmanager
    async def _admitting(self, info: RunInfo) -> AsyncIterator[None]:
        """Hold a place and the arena for a run while it starts. From then on `_play` holds them."""
        if len(self.hub.admitted) >= MAX_LIVE_RUNS:
            raise Conflict(f"this platform already plays its limit of {MAX_LIVE_RUNS} runs. Stop one")
        for other in self.hub.admitted.values():
            if info.arena and other.arena == info.arena:
                raise Conflict(f"run {other.run_id} has the arena {info.arena!r}. Stop it, or use another arena")
        self.hub.admitted[info.run_id] = info
        try:
            await self._claim(info.arena)
            yield
        except BaseException:
            self._release(info.run_id)
            raise

    def _release(self, run_id: str) -> None:
        arena = self.hub.admitted.pop(run_id).arena
        if arena not in self.hub.last_episodes and (claim := self._claims.pop(arena, None)):
            claim.task.cancel()

    async def _claim(self, arena: str | None) -> None:
        """Raises `Conflict` if another platform has this arena on the broker."""

        def lost(task: asyncio.Task[None]) -> None:
            for run in self.hub.live.values():
                if run.info.arena == arena and not task.cancelled() and isinstance(task.exception(), InputError):
                    run.failure = cast(InputError, task.exception())
                    run.leave()

        if arena and self._broker:
            if arena not in self._claims:
                self._claims[arena] = ArenaClaim(self._broker, arena)
                self._claims[arena].task.add_done_callback(lost)
            await self._claims[arena].acquire()

    def _own_broker(self) -> EmbeddedBroker:
        self._embedded = self._embedded or EmbeddedBroker()
        return self._embedded

    def _play(self, run: Run, quorum_after: float | None) -> None:
        broker: Address | EmbeddedBroker | None = None
        if run.mode != "local":
            broker = self._broker if self._broker and (run.info.arena or not self._standing) else self._own_broker()

        async def play() -> None:
            try:
                await drive(run, broker, quorum_after)
            finally:
                del self.hub.live[run.id]
                self._release(run.id)
            if self._standing and run.failure:
                log.error("Run %s failed: %s", run.id, run.failure)
            elif self._standing and run.info.conclusion:
                log.info("Run %s: %s", run.id, run.info.conclusion[0])
                for error in (run.info.result or {})["errors"]:
                    log.error("Run %s: %s", run.id, error.partition("\n")[0])

        self.hub.live[run.id] = run
        self._spawn(play())

    def _spawn(self, work: Coroutine[Any, Any, Any]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
