"""The engine for any game and scenario. Each episode is a local run, with its coordinator, learner and behaviours."""

import numpy as np

from nashwire.envs.engine import Engine, not_finite
from nashwire.plugins.wrapped import WrappedPlayer
from nashwire.registry import build_learner, build_player, kit
from nashwire.runtime.compiled import CompiledRunner
from nashwire.runtime.runners import MessageRunner
from nashwire_games.interface import ACTED, DOWN, Arrays, Floats, Game, Ints, Mask, Player
from nashwire_platform.runtime.batch import ONLINE, TERMINATED, TRUNCATED, Step
from nashwire_platform.runtime.coordinator import Coordinator
from nashwire_schemas.errors import NashwireError
from nashwire_schemas.messages import Welcome

_AGENT_BYTES = 2**16  # roughly, for the limit on memory


class _ControlledRunner(MessageRunner):
    """For a game with no compiled tick: it stands between a frame's delivery and the controlled agents' answers."""

    def __init__(self, coordinator: Coordinator, seats: list[int], outcomes: list[str | None]) -> None:
        self._seats, self._outcomes, self._rewards = seats, outcomes, np.zeros(len(seats))
        self._players: dict[int, WrappedPlayer] = {}
        super().__init__(coordinator, self._player)

    def look(self, step: Step, index: int) -> bool:
        coordinator, game, outcome = self.coordinator, self.coordinator.game, self.coordinator.outcome
        self._reports, self.presence = self.open(), coordinator.presence
        step.observations[index], step.rewards[index] = 0.0, self._rewards
        for place, seat in enumerate(self._seats):
            online = step.flags[ONLINE, index, place] = self.presence[seat] == ACTED and seat in self._reports
            step.observations[index, place, 0] = online
            if online and (player := self._players[seat]).view is not None:
                step.observations[index, place, 1:] = [player.age * game.dt, *game.observe(seat, player.view)]
        self._outcomes += [outcome] * (outcome not in self._outcomes)
        step.outcomes[index], truncated = self._outcomes.index(outcome), outcome in game.truncating
        step.flags[TERMINATED, index], step.flags[TRUNCATED, index] = outcome and not truncated, truncated
        return outcome is not None

    def answer(self, actions: Floats) -> None:
        coordinator, game = self.coordinator, self.coordinator.game
        for seat, action in zip(self._seats, actions.tolist(), strict=True):
            if (report := self._reports.get(seat)) and report.action and self._players[seat].view is not None:
                move = self._players[seat].apply(coordinator.tick, action[: game.action_size_of(seat)])
                report.action, report.state, report.sensed = move
        before = coordinator.last_row
        self.close(self._reports)
        played = coordinator.layout.parts(np.array([before, coordinator.last_row]))
        self._rewards = game.rewards(coordinator.tick - 1, played)[0, self._seats]

    def _player(self, welcome: Welcome) -> Player:
        if welcome.seat not in self._seats:
            return build_player(welcome)
        player = kit(welcome.game).player(welcome.briefing)
        wrapped = self._players[welcome.seat] = WrappedPlayer(player)
        return wrapped


class Runs(Engine):
    """A copy plays its episodes again from their seeds and actions, which rebuilds any learner and behaviour too."""

    def __init__(self, game: Game, seats: list[int], policy: Arrays | None, size: int) -> None:
        super().__init__(game, seats, policy, size)
        if kernel := self.kit.kernel(game, 1, seats, batch=False):
            self.observation_size, self.outcomes = kernel.observation_size, list(kernel.outcomes)
        else:
            self.observation_size = 2 + len(game.observe(seats[0], game.world().view(0, game.belief())))
            self.outcomes = [None]
        self.check_memory(_AGENT_BYTES * len(game.agents))
        self.runners: dict[int, CompiledRunner | _ControlledRunner] = {}
        self._actions: dict[int, list[Floats]] = {}
        self._over = [False] * size

    def begin(self, seed: int | Ints) -> Step:
        step = self.new_step()
        for index, own in enumerate(self.first_seeds(seed).tolist()):
            self.restart(index, own, step)
        return step

    def step(self, actions: Floats) -> Step:
        if not np.isfinite(actions).all():
            raise not_finite()
        step = self.new_step()
        for index, action in enumerate(actions.copy()):
            if self._over[index]:
                self.restart(index, self.next_seed(index), step)
            else:
                self._play(index, action, step)
        return step

    def truth(self, index: int) -> tuple[Floats, Mask]:
        runner = self.runners[index]
        return runner.coordinator.world.state.copy(), np.equal(runner.presence, DOWN)

    def progress(self) -> list[tuple[int, list[Floats], Floats]]:
        return [(int(self.seeds[index]), self._actions[index], self.truth(index)[0]) for index in self.runners]

    def catch_up(self, progress: list[tuple[int, list[Floats], Floats]]) -> None:
        step = self.new_step()
        for index, (seed, actions, state) in enumerate(progress):
            self.restart(index, seed, step)
            for action in actions:
                self._play(index, action, step)
            if self.truth(index)[0].tobytes() != state.tobytes():
                raise NashwireError(
                    "this environment cannot be copied: its episode does not repeat. Let each behaviour and learner "
                    "draw random numbers only from the `rng` that it is given"
                )

    def restart(self, index: int, seed: int, step: Step) -> None:
        game = self.kit.reseeded(self.game, seed)
        coordinator = Coordinator(game, build_learner(game, self.policy))
        kernel = self.kit.kernel(game, 1, self.seats, batch=False)
        self.runners[index] = (
            CompiledRunner(coordinator, kernel, self.seats)
            if kernel
            else _ControlledRunner(coordinator, self.seats, self.outcomes)
        )
        self.seeds[index], self._actions[index] = seed, []
        self._look(index, step)

    def _play(self, index: int, action: Floats, step: Step) -> None:
        self._actions[index].append(action)
        self.runners[index].answer(action)
        self._look(index, step)

    def _look(self, index: int, step: Step) -> None:
        runner = self.runners[index]
        self._over[index] = runner.look(step, index)
        if runner.coordinator.errors:
            raise NashwireError(runner.coordinator.errors[0])
