"""The engine that steps all its worlds in one compiled call, where the built-in agents hold one policy throughout."""

from functools import cached_property
from typing import Any

import numpy as np

from nashwire.envs.engine import Engine, not_finite
from nashwire.registry import build_learner
from nashwire_games.interface import DOWN, Arrays, Floats, Game, Ints, Mask, split_policy
from nashwire_games.learner import as_update
from nashwire_platform.runtime import layers
from nashwire_platform.runtime.batch import Step
from nashwire_platform.runtime.fault_plan import FaultPlan
from nashwire_platform.runtime.kernel import new_seats
from nashwire_platform.runtime.simulator import BUILT_IN, CONTROLLED


class Worlds(Engine):
    """Plays the same episodes as `Runs` does."""

    def __init__(self, game: Game, seats: list[int], policy: Arrays | None, size: int) -> None:
        super().__init__(game, seats, policy, size)
        own = layers.with_faults(layers.new_layers(game, game.belief()), game, FaultPlan(game, print), 0, compiled=True)
        roles = np.full(len(game.agents), BUILT_IN)
        roles[seats] = CONTROLLED
        first = split_policy(as_update(build_learner(game, policy).first()).policy or {})[0]
        for count in 1, size:  # the first shows how much memory each takes
            kernel = self.kit.kernel(game, count, seats, batch=True)
            assert kernel is not None
            kernel.announce(first)
            kernel.adopt(list(range(len(roles))), 0, first)
            self.seeds = np.zeros(count, np.int64)
            self._kernel, self._over = kernel, np.ones(count, bool)
            self._seats = new_seats(game, kernel, roles, count, own)
            ticks = np.zeros(count, np.int64)
            self._arguments = kernel.worlds, *layers.batched(own, self.seeds), self._seats, ticks, self._over
            self.observation_size, self.outcomes = kernel.observation_size, list(kernel.outcomes)
            if count == 1:
                self.check_memory(sum(array.nbytes for array in self.progress() if array.shape[:1] == (1,)))

    def begin(self, seed: int | Ints) -> Step:
        self.seeds[:], self._over[:] = self.first_seeds(seed) - self.size, True
        return self._play(np.zeros((self.size, len(self.seats), self.action_size)))

    def restart(self, index: int, seed: int, step: Step) -> None:
        """Begin in an engine of one world, and copy that in. An array has an axis of worlds if its shape differs."""
        begun = self._single.begin(seed)
        for own, theirs in zip(self.progress(), self._single.progress(), strict=True):
            if own.shape != theirs.shape:
                own[index] = theirs[0]
            elif self.size == 1:
                own[...] = theirs
        step.observations[index], step.rewards[index] = begun.observations[0], begun.rewards[0]
        step.flags[:, index], step.outcomes[index] = begun.flags[:, 0], begun.outcomes[0]

    @cached_property
    def _single(self) -> "Worlds":
        return Worlds(self.game, self.seats, self.policy, 1)

    def states(self) -> Floats:
        return self._kernel.worlds.state.copy()

    def step(self, actions: Floats) -> Step:
        if np.count_nonzero(self.seeded_apart) and np.count_nonzero(beginning := self._over & self.seeded_apart):
            if not np.isfinite(actions).all():
                raise not_finite()
            for index in np.flatnonzero(beginning).tolist():
                self.seeds[index] = self.next_seed(index) - self.size
        return self._play(actions)

    def _play(self, actions: Floats) -> Step:
        """The compiled step. Where an episode is over, it adds `size` to the seed and begins that one."""
        step = self.new_step()
        self._kernel.prepare_episodes(self._over, self.seeds)
        if not self._kernel.step_batch(*self._arguments, np.ascontiguousarray(actions, np.float64), step):
            raise not_finite()
        return step

    def truth(self, index: int) -> tuple[Floats, Mask]:
        return self._kernel.worlds.state[index].copy(), self._seats.presence[index] == DOWN

    def progress(self) -> list[Any]:
        return _arrays(self._arguments)

    def catch_up(self, progress: list[Any]) -> None:
        for own, theirs in zip(self.progress(), progress, strict=True):
            own[...] = theirs


def _arrays(parts: tuple[Any, ...]) -> list[Any]:
    """Every array in these nested tuples."""
    nested = (_arrays(part) if isinstance(part, tuple) else [part] for part in parts)
    return [leaf for leaves in nested for leaf in leaves if isinstance(leaf, np.ndarray)]
