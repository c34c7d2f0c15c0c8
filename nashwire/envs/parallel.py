"""One environment: by PettingZoo's parallel interface, and for a single agent by Gymnasium's."""

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import Env
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from nashwire.envs.engine import Engine
from nashwire.envs.session import Session, no_masks, not_begun
from nashwire.loading import Source
from nashwire_games.interface import Floats
from nashwire_platform.runtime.batch import ONLINE, Step
from nashwire_schemas.errors import InputError

if TYPE_CHECKING:
    from nashwire.envs.screen import Screen

RENDER_MODES = ["rgb_array", "human"]

Observations = Any
Infos = dict[str, dict[str, Any]]


class FirstInfo(dict[str, Any]):
    """An agent's info at a reset. It answers for every entry, but lists only any `action_mask`.

    If the first info lists anything else, TorchRL makes a tensor of every entry of every info, and `outcome` is text.
    """

    def __init__(self, info: Mapping[str, Any] | None = None) -> None:
        self._unlisted = dict(info or {})
        if "action_mask" in self._unlisted:
            self["action_mask"] = self._unlisted.pop("action_mask")

    def __missing__(self, key: str) -> Any:
        return self._unlisted[key]

    def __contains__(self, key: object) -> bool:
        return super().__contains__(key) or key in self._unlisted

    def get(self, key: str, default: Any = None) -> Any:
        return self.whole().get(key, default)

    def whole(self) -> dict[str, Any]:
        """A plain dict that lists every entry."""
        return self._unlisted | dict(self.items())


class ParallelGame(ParallelEnv[str, Observations, Any]):  # type: ignore[misc]
    """A scenario as a PettingZoo parallel environment, in which you play several agents of one game.

    A crashed agent stays in `agents`, and its info says `online: False`. One that has ended leaves.

    Args:
        render_mode: "rgb_array" for 640 by 480 pictures, or "human" for a Matplotlib window.
        events: Have `info["events"]` list each tick's goals and cards, with `kind`, `agent` and `detail`.
        options: Those of every environment, such as `control`, `set`, `policy`, `opponent` and `shaping`.
    """

    def __init__(
        self, scenario: Source, *, render_mode: str | None = None, events: bool = False, **options: Any
    ) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise InputError(f"render_mode is {render_mode!r}. Use one of {', '.join(RENDER_MODES)}, or None")
        session = self._session = Session(scenario, 1, **options)
        self.render_mode, self._events, game = render_mode, events, session.engine.game
        self.metadata = {
            "name": f"nashwire_{game.scenario.game}_v0",
            "render_modes": RENDER_MODES,
            "render_fps": max(1, round(1 / game.dt)),
        }
        self.possible_agents, self.state_columns = list(session.agents), game.state_columns()
        self.agents: list[str] = []
        self.observation_spaces = {name: copy.deepcopy(session.observation_space) for name in session.agents}
        self.action_spaces = session.action_spaces
        self.state_space = Box(-np.inf, np.inf, (len(self.state_columns),), np.float64)
        self._places = {name: place for place, name in enumerate(session.agents)}
        self._sizes = [session.engine.sizes[session.engine.seats.index(seat)] for seat in session.seats]
        self._numbers_only = not game.action_choices  # so that an array of floats needs no check but that of its shape
        self._screen: Screen | None = None
        if render_mode:
            from nashwire.envs import screen

            self._screen = screen.Screen(session.engine, window=render_mode == "human")

    @property
    def engine(self) -> Engine:
        return self._session.engine

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Observations], dict[str, FirstInfo]]:
        """Begin the run with this seed. Without one, it is drawn from the last that was given, or else afresh.

        `options` has dotted scenario keys for this episode, such as its starts.
        """
        step = self._session.reset(seed, options)
        self.agents, seed = list(self.possible_agents), int(self.engine.seeds[0])
        if self._screen:
            self._screen.clear()
        present = zip(self.agents, step.flags[ONLINE, 0].tolist(), strict=True)
        infos = {name: {"online": online, "outcome": None, "seed": seed} for name, online in present}
        self._note(step, infos, None)
        observations = dict(zip(self.agents, step.observations[0], strict=True))
        return observations, {name: FirstInfo(info) for name, info in infos.items()}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Observations], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """An agent with no action has one of zeros: it coasts, waits, or does as the built-in player would."""
        if not self.agents:
            raise not_begun()
        session, engine = self._session, self._session.engine
        given = np.zeros((1, len(self._sizes), engine.action_size))
        if len(self.agents) < len(self.possible_agents):  # TorchRL also sends actions for those that have left
            gone = self._places.keys() - self.agents
            actions = {name: action for name, action in actions.items() if name not in gone}
        for name, action in actions.items():
            if (place := self._places.get(name)) is None:
                raise InputError(f"actions: {name!r} is not a controlled agent. Use the names in `agents`")
            size = self._sizes[place]
            floats = self._numbers_only and type(action) is np.ndarray and action.dtype.kind == "f"
            ready = floats and action.shape == (size,)
            given[0, place, :size] = action if ready else session.checked(name, action, (), size)
        before = engine.states() if self._events else None
        step = session.step(given)
        outcome = engine.outcomes[step.outcomes.item()]
        seen, (earned,), ((terminated,), (truncated,), (online,)) = step[0][0], step[1].tolist(), step[2].tolist()
        observations, rewards, terminations, truncations, infos = {}, {}, {}, {}, {}
        for name in self.agents:
            place = self._places[name]
            observations[name], rewards[name] = seen[place], earned[place]
            infos[name] = {"online": online[place], "outcome": outcome}
            terminations[name], truncations[name] = terminated[place], truncated[place]
        if True in terminated or True in truncated:
            self.agents = [name for name in self.agents if not (terminations[name] or truncations[name])]
        self._note(step, infos, before)
        return observations, rewards, terminations, truncations, infos

    def _note(self, step: Step, infos: Infos, before: Floats | None) -> None:
        """Finish the infos, with the masks and the events since the state `before`. Add the state to the picture."""
        if (masks := self._session.masks(step)) is not None:
            for name, info in infos.items():
                info["action_mask"] = masks[0, self._places[name]]
        if self._events:
            found = [] if before is None else self.engine.game.events(np.vstack([before, self.engine.states()]))
            for info in infos.values():
                info["events"] = [{"kind": kind, "agent": agent, "detail": detail} for _, kind, agent, detail in found]
        if self._screen:
            self._screen.add(*self.engine.truth(0))

    def state(self) -> Floats:
        """The true state of the world. `state_columns` names its entries."""
        state: Floats = self._session.states()[0]
        return state

    def render(self) -> Any:
        """The picture, as (height, width, 3) bytes."""
        if self._screen is None:
            raise InputError('there is nothing to render. Make the environment with render_mode="rgb_array"')
        self.state()  # refuses before the first reset
        return self._screen.draw() if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        if self._screen:
            self._screen.close()


class SingleGame(Env[Observations, Any]):
    """A scenario as a Gymnasium environment, in which you play one agent. It takes the options of `parallel_env`."""

    metadata = {"render_modes": RENDER_MODES}  # noqa: RUF012 - `gymnasium.make` reads the class's

    def __init__(self, scenario: Source, **options: Any) -> None:
        options.setdefault("control", None)
        game = self.parallel = ParallelGame(scenario, **options)
        self._agent, *others = game.possible_agents
        if others:
            raise InputError(f"control: gym_env plays one agent. Name one, such as {self._agent}, or use vector_env")
        self.observation_space, self.action_space = game.observation_space(self._agent), game.action_space(self._agent)
        self.metadata, self.render_mode = game.metadata, game.render_mode
        self.state_columns, self.state_space = game.state_columns, game.state_space
        self._info: dict[str, Any] | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        super().reset(seed=seed)
        observations, infos = self.parallel.reset(seed, options)
        self._info = infos[self._agent].whole()
        return observations[self._agent], self._info

    def step(self, action: Any) -> Any:
        agent = self._agent
        observations, rewards, terminations, truncations, infos = self.parallel.step({agent: action})
        self._info = infos[agent]
        return observations[agent], rewards[agent], terminations[agent], truncations[agent], self._info

    def state(self) -> Floats:
        """The true state of the world. `state_columns` names its entries."""
        return self.parallel.state()

    def action_masks(self) -> Any:
        """Which choices are legal now, as MaskablePPO asks for them."""
        if self._info is None:
            raise not_begun()
        if "action_mask" not in self._info:
            raise no_masks()
        return self._info["action_mask"].astype(bool)

    def render(self) -> Any:
        return self.parallel.render()

    def close(self) -> None:
        self.parallel.close()


parallel_env, gym_env = ParallelGame, SingleGame
