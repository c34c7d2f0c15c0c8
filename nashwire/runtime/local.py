"""Playing a run in this process."""

from functools import cached_property

from nashwire.registry import build_learner, kit
from nashwire.runtime.runners import MessageRunner, Runner
from nashwire_games.interface import Arrays, Game, Trajectory
from nashwire_games.learner import Learner
from nashwire_platform.record import Record
from nashwire_platform.runtime.coordinator import Coordinator
from nashwire_schemas.errors import InputError
from nashwire_schemas.messages import Json


def local_runner(coordinator: Coordinator, *, compiled: bool | None = None) -> Runner:
    """A runner that has started this coordinator. Either kind plays the same bits.

    Unless `compiled` says which, it is compiled where that pays. A resumed run goes on as it began.
    """
    game, parts = coordinator.game, kit(coordinator.game.scenario.game)
    if game.scenario.external:
        raise InputError("external: an outside device needs a broker. Use --mode realtime or lockstep")
    if compiled is None:
        compiled = coordinator.compiled if coordinator.tick else parts.worth_compiling(game)
    if compiled and (kernel := parts.kernel(game, 1, [], batch=False)):
        from nashwire.runtime.compiled import CompiledRunner

        return CompiledRunner(coordinator, kernel, [])
    return MessageRunner(coordinator)


class Episode:
    """A whole local run that is not stored, as training, evaluation and sweeps play them.

    `policy` is the learner's last, and `errors` lists the behaviours that failed.
    """

    def __init__(
        self, game: Game, policy: Arrays | None = None, learner: Learner | None = None, *, compiled: bool | None = None
    ) -> None:
        """Give a `learner` to carry one from episode to episode."""
        coordinator = self.coordinator = Coordinator(game, learner or build_learner(game, policy))
        runner = local_runner(coordinator, compiled=compiled)
        while coordinator.outcome is None:
            runner.step()
        coordinator.finish()
        # A coordinator refers to itself, and so waits for the garbage collector. Large arrays must not wait with it.
        self._record, coordinator.record, coordinator.recall = coordinator.record, Record(), None
        self.policy, self.errors = coordinator.decisions.policy, coordinator.errors

    @cached_property
    def trajectory(self) -> Trajectory:
        return self.coordinator.layout.parts(self._record.undrained())

    @cached_property
    def summary(self) -> dict[str, Json]:
        """The result without its digest, which takes an eighth as long to make as a soccer match does to play."""
        return self.coordinator.result(self.trajectory)

    @cached_property
    def result(self) -> dict[str, Json]:
        summary = self.summary
        self._record.drain()
        return {"digest": self._record.digest, **summary}
